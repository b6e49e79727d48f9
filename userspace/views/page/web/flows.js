// SPDX-License-Identifier: GPL-2.0
/* Waterfalls: a flow's mean, its tail, or one of its slowest instances. */
/* global STATES sum formatTime formatCount formatShare formatMean formatPath
   formatPercentile plural html faint warning card chooser table wholeWords explain
   ticks tickClass */
/* exported stateLegend hopTime shownHops waterfall flowCard flowCards sampleCards */
"use strict";

function stateLegend(hops)
{
	return html("div", { class: "legend" }, Object.entries(STATES)
		.filter(([state]) => hops.some(hop => hop.by_state[state]))
		.map(([state, words]) =>
			html("span", {}, html("i", { class: state }), explain(words))));
}

function hopTime(hop)
{
	return sum(Object.values(hop.by_state));
}

/* Except in a loop, the first role only starts the flow. */
function shownHops(kind, hops)
{
	return hops.slice(kind !== "loop" && hops.length > 1 ? 1 : 0);
}

function hopDelay(hop)
{
	const times = hop.by_state;

	return times.waking + times.queue + times.preempt + times.throttle;
}

function ruler(scaleNs)
{
	return html("div", { class: "ruler" }, ticks(0, scaleNs, 6)
		.filter(ns => ns < scaleNs * 0.85)
		.map((ns, i, all) => html("span", {
			class: tickClass(i, all.length), style: `left: ${100 * ns / scaleNs}%`,
		}, formatTime(ns))));
}

function hopBar(hop, startNs, count, scaleNs)
{
	return html("div", { class: "track" }, Object.keys(STATES).map(state => {
		const ns = hop.by_state[state] / count;

		startNs += ns;
		return ns && html("span", {
			class: state,
			"aria-description": `${STATES[state]}: ${formatMean(ns, 1)}`,
			style: `left: ${100 * (startNs - ns) / scaleNs}%;` +
				`width: ${100 * ns / scaleNs}%`,
		});
	}));
}

/*
 * @part has the sums of @count flows. The whole width stands for @scaleNs.
 * words(hop) fills the last column.
 */
function waterfall(kind, part, count, scaleNs, wordsTitle, words)
{
	let endNs = 0;
	const rows = shownHops(kind, part.hops).map(hop => {
		const startNs = endNs;

		endNs += hopTime(hop) / count;
		return { ...hop, startNs };
	});

	return table("waterfall", [
		{ title: "hop", class: "name", text: hop => hop.role },
		{ title: ruler(scaleNs), class: "lane",
			text: hop => hopBar(hop, hop.startNs, count, scaleNs) },
		{ title: "delay", text: hop => formatMean(hopDelay(hop), count) },
		{ title: "run", text: hop => formatMean(hop.by_state.run, count) },
		{ title: wordsTitle, class: "words", text: words },
	], rows);
}

function partWaterfall(flow, part)
{
	return [
		waterfall(flow.kind, part, part.count, part.total_ns / part.count,
			"mostly", hop => hop.mostly),
		part.causes.map(cause => faint(cause)),
	];
}

function flowDetails(flow)
{
	const { tail, migrated } = flow;

	return [
		flow.backlogs.map(evidence => warning(
			`Backlog: ${evidence}. Work waits longer than this flow shows.`)),
		partWaterfall(flow, flow),
		migrated.count && faint(`${formatCount(migrated.count)} migrated, ` +
			`with a mean of ${formatMean(migrated.total_ns, migrated.count)}.`),
		tail && [
			html("p", {}, html("b", {}, explain("The slowest 1%: ")),
				`${plural(tail.count, "flow")}, mean ` +
				formatMean(tail.total_ns, tail.count)),
			partWaterfall(flow, tail),
		],
		stateLegend(flow.hops),
	];
}

function flowCard(flow, isOpen)
{
	const figures = [
		{ end: "ends there", cut: "cut after 16 hops" }[flow.kind] || flow.kind,
		plural(flow.count, "flow"),
		`median ${formatPercentile(flow.histogram, 50)}`,
		flow.count >= 100 && `p99 ${formatPercentile(flow.histogram, 99)}`,
		`${formatShare(flow.delay_ns, flow.total_ns)} scheduler delay`,
		flow.first_wakeup,
		flow.most_in_other && flow.path.length > 1 &&
			`up to ${formatCount(flow.most_in_other)} more in (other)`,
	];

	return card([html("b", {}, wholeWords(formatPath(flow.path))),
		html("span", { class: "faint" }, explain(figures.filter(Boolean).join(" \u00b7 ")))],
	isOpen, () => flowDetails(flow));
}

/* The first few cards, and the rest behind one more. */
function someCards(items, noun, draw)
{
	const FIRST = 5, rest = items.slice(FIRST);

	return [
		items.slice(0, FIRST).map((item, index) => draw(item, !index)),
		rest.length && card(plural(rest.length, `more ${noun}`), false,
			() => rest.map(item => draw(item, false))),
	];
}

function flowCards(run)
{
	if (!run.report.flows.length)
		return faint("No flow finished.");
	return [
		faint("Paths of work, by total time. A bar is a hop's mean, and " +
			"starts where the hop before it ends. Paths share prefixes, " +
			"so they do not add up."),
		someCards(run.report.flows, "path", flowCard),
	];
}

/* What each CPU ran, under the flow's own time. An idle CPU is left blank. */
function momentTable(sample)
{
	const fromNs = Math.min(...sample.cpus.map(cpu => cpu.slices[0].start_ns));
	const spanNs = sample.end_ns - fromNs;
	const box = (kind, text, startNs, ns) => html("span", {
		class: kind,
		"aria-description": `${text}: ${formatTime(ns)}`,
		style: `left: ${100 * (startNs - fromNs) / spanNs}%; width: ${100 * ns / spanNs}%`,
	}, text);
	const sliceBox = ({ role, start_ns: startNs, ns, held_ns: heldNs }) =>
		(role !== "(idle)" || heldNs < ns) && box(sample.path.includes(role) ? "own" : "foreign",
			heldNs < ns ? `${role} and others` : role, startNs, ns);

	return table("moment", [
		{ title: "ran on", class: "name", text: row => row.name },
		{ title: ruler(spanNs), class: "lane",
			text: row => html("div", { class: "track" }, row.boxes) },
	], [
		{ name: "", boxes: box("sleep", "this flow", sample.end_ns - sample.total_ns,
			sample.total_ns) },
		...sample.cpus.map(({ cpu, slices }) =>
			({ name: `CPU ${cpu}`, boxes: slices.map(sliceBox) })),
	]);
}

function sampleCard(run, sample, isOpen)
{
	const where = hop => `thread ${hop.tid}, ` +
		`${hop.migrated ? "moved to" : "on"} CPU ${hop.cpu}` +
		(hop.culprit ? `; ${formatTime(hop.culprit_ns)} behind ${hop.culprit}` : "");
	const remark = sample === run.report.trigger ? "froze the ftrace buffer" :
		`the path's median is ${formatTime(sample.path_p50_ns)}`;

	return card([
		html("b", {}, wholeWords(`${formatTime(sample.total_ns)}: ${formatPath(sample.path)}`)),
		html("span", { class: "faint" },
			`ended at ${formatTime(sample.end_ns - run.origin_ns)} \u00b7 ${remark}` +
			(sample.delay_ns ? ` \u00b7 ${formatTime(sample.delay_ns)} delay` : "")),
	], isOpen, () => [
		html("p", {}, explain(`${sample.mostly}.`)),
		waterfall(sample.kind, sample, 1, sample.total_ns, "where", where),
		stateLegend(sample.hops),
		sample.cpus && momentTable(sample),
	]);
}

function sampleCards(run)
{
	const samples = [run.report.trigger, ...run.report.worst].filter(Boolean);
	const delayed = run.report.most_delayed || [];
	const cards = list => () => someCards(list, "flow",
		(sample, isOpen) => sampleCard(run, sample, isOpen));

	if (!samples.length)
		return faint("No flow was kept whole.");
	return [
		faint("Single flows, kept whole. Within a hop only sums are known, " +
			"so its waits are drawn before its running. Those of paths with " +
			"under 20 samples come last."),
		delayed.length ? chooser("Rank by", [["time", cards(samples)],
			["scheduler delay", cards(delayed)]]) : cards(samples)(),
	];
}
