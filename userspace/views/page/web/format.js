// SPDX-License-Identifier: GPL-2.0
/* Numbers as the text report prints them. */
/* exported STATES sum most formatTime formatCount formatShare formatMean
   formatPercentile formatValue formatDelta formatPath formatShellWord plural elide */
"use strict";

const STATES = {
	late: "timer late",
	backlog: "in backlog",
	waking: "being woken",
	queue: "queued",
	preempt: "preempted",
	yield: "yielding",
	throttle: "throttled",
	probe: "in schedflow's probe",
	device: "waiting on a device",
	blocked: "blocked",
	sleep: "asleep",
	run: "running",
};

function sum(values)
{
	return values.reduce((total, value) => total + value, 0);
}

function most(values)
{
	return values.reduce((a, b) => Math.max(a, b), 0);
}

function formatTime(ns)
{
	const units = ["ns", "us", "ms", "s"];
	let unit = 0;

	if (ns === null)
		return "unavailable";
	if (!Math.round(ns))
		return "0";
	for (; unit < 3 && ns >= 999.5; unit++)
		ns /= 1000;
	const decimals = !unit || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2;

	return `${ns.toFixed(decimals)} ${units[unit]}`;
}

function formatCount(count)
{
	return Math.round(count).toLocaleString("en-US");
}

function formatShare(part, whole)
{
	if (!whole)
		return "-";
	if (part && part / whole <= 0.005)
		return "<1%";
	return `${(100 * part / whole).toFixed(0)}%`;
}

function formatMean(ns, count)
{
	return count ? formatTime(Math.floor(ns / count)) : "-";
}

function formatPercentile(histogram, percent)
{
	if (histogram.count < (percent === 99 ? 100 : 1))
		return "-";
	return formatTime(histogram[`p${percent}_ns`]);
}

function formatValue(value, unit)
{
	const size = Math.abs(value);
	const plain = size >= 1000 ? formatCount(size) :
		String(Number(size.toPrecision(4)));

	return (value < 0 ? "-" : "") + {
		time: formatTime(size),
		count: size >= 100 ? formatCount(size) : plain,
		share: `${(100 * size).toFixed(1)}%`,
		joules: `${plain} J`,
		plain,
	}[unit];
}

function formatDelta(delta, unit)
{
	return (delta > 0 ? "+" : "") + formatValue(delta, unit);
}

function formatPath(path)
{
	return path.map(name => name.replaceAll(">", "\\x3e")).join(" > ");
}

/* In @escaped, each backslash begins a byte as \xNN, which $'...' turns back. */
function formatShellWord(escaped)
{
	if (escaped.includes("\\"))
		return `$'${escaped.replaceAll("'", "\\x27")}'`;
	return /^[\w./-]+$/.test(escaped) ? escaped : `'${escaped.replaceAll("'", "'\\''")}'`;
}

function plural(count, noun)
{
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function elide(text, length)
{
	const letters = Array.from(text), half = Math.floor((length - 1) / 2);

	if (letters.length <= length)
		return text;
	return [...letters.slice(0, half), "\u2026", ...letters.slice(-half)]
		.join("");
}
