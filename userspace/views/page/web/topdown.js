// SPDX-License-Identifier: GPL-2.0
/* Performance counters: top-down as a sunburst, and the other figures beside it. */
/* global sum formatCount formatValue html svg faint chooser table explainTitle */
/* exported topDown */
"use strict";

/* Shares of the pipeline's slots. The first level adds up to 1. */
const SLOTS = [
	{ name: "retiring", colour: "#7fcdb3" },
	{ name: "frontend", colour: "#8fd0f5" },
	{ name: "bad_speculation", colour: "#e2b1cf" },
	{ name: "smt_contention", colour: "#d0d7de" },
	{ name: "backend", colour: "#f2b84b", parts: [
		{ name: "memory_bound", colour: "#f8d694" },
		{ name: "core_bound", colour: "#fcebc9" },
	] },
];

function ringSlice(name, colour, start, share, inner, outer)
{
	const at = (radius, turn) => [radius * Math.sin(2 * Math.PI * turn),
		-radius * Math.cos(2 * Math.PI * turn)];
	const end = start + Math.min(share, 0.9999), large = Number(share > 0.5);
	const [x, y] = at((inner + outer) / 2, start + share / 2);
	const percent = formatValue(share, "share");

	return svg("g", { class: "slice", "aria-description": `${name} ${percent}` },
		svg("path", {
			fill: colour,
			d: `M${at(outer, start)} A${outer},${outer} 0 ${large} 1 ${at(outer, end)} ` +
				`L${at(inner, end)} A${inner},${inner} 0 ${large} 0 ${at(inner, start)} Z`,
		}),
		share >= 0.04 && [svg("text", { x, y: y - 2 }, name.replace("_", " ")),
			svg("text", { x, y: y + 12 }, percent)]);
}

/* The set "memory" has the parts of the back end, but not always the whole. */
function shareOf(slot, metrics)
{
	const parts = (slot.parts || []).map(part => metrics[part.name]);

	if (typeof metrics[slot.name] === "number")
		return metrics[slot.name];
	return parts.every(part => typeof part === "number") ? sum(parts) : 0;
}

function ring(slots, metrics, start, inner, outer)
{
	return slots.map(slot => {
		const share = shareOf(slot, metrics);

		start += share;
		return share && [
			ringSlice(slot.name, slot.colour, start - share, share, inner, outer),
			slot.parts && ring(slot.parts, metrics, start - share, outer, outer + 70),
		];
	});
}

function sunburst(metrics)
{
	const known = sum(SLOTS.map(slot => shareOf(slot, metrics)));

	if (!known)
		return faint("Top-down is unavailable: it takes --counters topdown, " +
			"on a CPU that counts pipeline slots.");
	return svg("svg", {
		width: 440, viewBox: "-220 -220 440 440", role: "img",
		"aria-label": "Top-down shares, as in the table beside it",
	}, ring(SLOTS, metrics, 0, 48, 142),
	known < 0.98 && ringSlice("not measured", "#f6f8fa", known, 1 - known, 48, 142),
	svg("text", { y: 4, "text-anchor": "middle" }, "all slots"));
}

/* A column for all slices, and one for each situation. */
function counterTable(cores, owner)
{
	const columns = [["all", owner.all], ...Object.entries(owner.situations || {})];
	const metric = name => ({
		name, mark: cores.unconfirmed.includes(name) && " *",
		text: ({ metrics }) => metrics[name] === null ? "unavailable" :
			formatValue(metrics[name], /^ipc$|_mpki$/.test(name) ? "plain" : "share"),
	});

	return table("rows", [
		{ title: "", class: "name", text: row => [explainTitle(row.name), row.mark] },
		...columns.map(([title, sums]) => ({ title, text: row => row.text(sums) })),
	], [
		{ name: "slices", text: sums => formatCount(sums.slices) },
		...Object.keys(owner.all.metrics).map(metric),
		...Object.keys(owner.all.events).map(name =>
			({ name, text: sums => formatCount(sums.events[name]) })),
	]);
}

function coresOfOneKind(cores, _, kinds)
{
	const choice = (title, owner) => [title, () => html("div", { class: "columns" },
		sunburst(owner.all.metrics), counterTable(cores, owner))];

	return [
		kinds.length > 1 && html("h3", {}, `CPUs ${cores.cpus}: ${cores.model}`),
		cores.bottleneck && html("p", {}, `The leading bottleneck is ${cores.bottleneck}.` +
			(cores.locator ? ` To find it in the code: --sample ${cores.locator}` : "")),
		chooser("Of", [choice("all traced tasks", cores),
			...cores.roles.map(role => choice(role.role, role))]),
		Object.entries(cores.unavailable).map(([name, reason]) =>
			faint(`${name} is unavailable: ${reason}.`)),
		cores.unconfirmed.length &&
			faint("* No hardware and no published result has confirmed this formula."),
	];
}

function topDown(run)
{
	const { pmu } = run.report;

	if (!pmu)
		return faint("There are no counters. Record with --counters topdown.");
	return [pmu.unavailable && faint(`Hardware counters are unavailable: ${pmu.unavailable}.`),
		pmu.cores.map(coresOfOneKind)];
}
