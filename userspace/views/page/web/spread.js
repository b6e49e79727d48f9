// SPDX-License-Identifier: GPL-2.0
/* Latency distributions, on a logarithmic axis: one, or two overlaid. */
/* global most formatTime formatCount formatShare formatMean formatPercentile
   html svg faint table wholeWords CHART_WIDTH ticks wideChart addCursor */
/* exported distribution */
"use strict";

const PLOT = { top: 12, bottom: 212 };

/* Each power of two has eight buckets. They are joined where that is too many. */
function binsOf(histograms)
{
	const buckets = histograms.flatMap(histogram => histogram.buckets);
	const octave = ns => Math.floor(Math.log2(Math.max(ns, 1)));
	const first = Math.min(...buckets.map(([low]) => octave(low)));
	const last = most(buckets.map(([low]) => octave(low)));
	const parts = last - first < 10 ? 8 : last - first < 20 ? 4 : 2;
	const bounds = [];

	for (let power = first; power <= last; power++)
		for (let part = 0; part < parts; part++)
			bounds.push(2 ** power * (1 + part / parts));
	return [...bounds, 2 ** (last + 1)];
}

function countInBins(histogram, bounds)
{
	const counts = bounds.slice(1).map(() => 0);

	for (const [low, , count] of histogram.buckets)
		counts[bounds.findIndex(bound => bound > Math.max(low, 1)) - 1] += count;
	return counts;
}

function timeTicks(low, high)
{
	const factors = high / low < 30 ? [1, 2, 3, 5, 7] :
		high / low < 1e4 ? [1, 2, 5] : [1];
	const values = [];

	for (let power = 1; power <= high; power *= 10)
		values.push(...factors.map(factor => factor * power));
	return values.filter(ns => ns >= low && ns <= high);
}

function distributionPlot(series)
{
	const { top, bottom } = PLOT;
	const bounds = binsOf(series.map(one => one.histogram));
	const low = bounds[0], high = bounds[bounds.length - 1];
	const xOf = ns => CHART_WIDTH * Math.log(ns / low) / Math.log(high / low);
	const counts = series.map(one => countInBins(one.histogram, bounds));
	const shares = counts.map((bins, i) =>
		bins.map(count => count / series[i].histogram.count || 0));
	const highest = most(shares.flat());
	const yOf = share => bottom - (bottom - top) * share / highest;
	const xLabels = timeTicks(low, high).map(ns => [xOf(ns), formatTime(ns)]);
	const yLabels = ticks(0, highest, 4).map(share =>
		[yOf(share), `${Number((100 * share).toFixed(1))}%`]);
	const picture = wideChart("Distribution. Left and right choose a range of times.",
		bottom, xLabels, yLabels,
		xLabels.map(([x]) => svg("line", { class: "rule", x1: x, x2: x, y1: top, y2: bottom })),
		yLabels.map(([y]) => svg("line", { class: "rule", x2: CHART_WIDTH, y1: y, y2: y })),
		/* A tail of a few samples must not vanish. */
		shares.map((bins, i) => svg("path", {
			class: i ? "after" : "before",
			d: bins.map((share, bin) => !share ? "" :
				`M${xOf(bounds[bin])},${bottom} V${Math.min(yOf(share), bottom - 2)} ` +
				`H${xOf(bounds[bin + 1])} V${bottom}`).join(""),
		})));

	picture.classList.add("spread");
	return addCursor(picture, bounds.map(xOf), [top, bottom],
		[shares[0].indexOf(most(shares[0])), 0],
		bin => `${formatTime(bounds[bin])} to ${formatTime(bounds[bin + 1])}: ` +
			series.map((one, i) => (series.length > 1 ? `${one.name} ` : "") +
				`${formatCount(counts[i][bin])} ` +
				`(${formatShare(counts[i][bin], one.histogram.count)})`).join(", "));
}

/* Each of @series has a name and a histogram. */
function distribution(series)
{
	const percentile = (title, percent) =>
		({ title, text: one => formatPercentile(one.histogram, percent) });

	if (!series.some(one => one.histogram.count))
		return faint("There are no samples.");
	return [
		distributionPlot(series),
		table("rows percentiles", [
			{ title: "", class: "name", text: one => [
				html("i", { class: one === series[0] ? "before" : "after" }),
				wholeWords(one.name)] },
			{ title: "samples", text: one => formatCount(one.histogram.count) },
			{ title: "mean",
				text: one => formatMean(one.histogram.sum_ns, one.histogram.count) },
			percentile("median", 50), percentile("p90", 90), percentile("p99", 99),
		], series),
	];
}
