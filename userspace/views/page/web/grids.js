// SPDX-License-Identifier: GPL-2.0
/* The two shaded grids: latency over time, and migrations from CPU to CPU. */
/* global most sum formatTime formatCount formatMean formatPath formatShare
   formatShellWord plural elide html svg fill faint chooser commandLine flatTable leftOut
   CHART_WIDTH ticks tickLabel wideChart addCursor */
/* exported overTime migrations */
"use strict";

/* One hue, so that lightness alone tells. @level is from 0 to 1. */
function shade(level)
{
	return `hsl(212, 75%, calc(var(--shade-least) + var(--shade-range) * ${level}))`;
}

function shadeLegend(least, greatest)
{
	return html("div", { class: "legend" }, html("span", {}, `${least} `,
		html("i", {
			style: "width: 8rem; background: " +
				`linear-gradient(90deg, ${shade(0)}, ${shade(1)})`,
		}), greatest));
}

/* The window is rounded to snapshots, so it need only be nearer than the next one. */
function commandFor(file, step)
{
	const digits = step.until_ns - step.since_ns < 1e7 ? 9 : 3;
	const seconds = ns => `${(ns / 1e9).toFixed(digits)}s`;

	return `schedflow report ${formatShellWord(file.replace(/^-/, "./-"))} ` +
		`--since ${seconds(step.since_ns)} --until ${seconds(step.until_ns)}`;
}

function describeStep(step, [lowNs, highNs], count, all)
{
	return `From ${formatTime(step.since_ns)} to ${formatTime(step.until_ns)}, ` +
		`${formatCount(count)} of ${formatCount(all)} took ` +
		`${formatTime(lowNs)} to ${formatTime(highNs)}. ` +
		`All tasks: ${formatTime(step.delay_ns)} of delay, ` +
		`${formatCount(step.switches)} switches` +
		(step.busy === null ? "." : `, CPUs ${formatShare(step.busy, 1)} busy.`);
}

/* Joins quarters of a power of two into the rows of the heat map. */
function joinQuarters(cells, perRow)
{
	const counts = new Map();

	for (const [quarter, count] of cells) {
		const rank = Math.floor(quarter / perRow);

		counts.set(rank, (counts.get(rank) || 0) + count);
	}
	return [...counts];
}

/* @given has, for each step, a list of [quarter, count]. */
function heatMap({ file, steps }, given)
{
	const TOP = 8;
	const quarters = given.flat().map(([quarter]) => quarter);

	if (!quarters.length)
		return faint("There are no samples.");
	const first = Math.min(...quarters), last = most(quarters);
	const perRow = last - first < 24 ? 1 : last - first < 48 ? 2 : 4;
	const lowNs = rank => 2 ** (rank * perRow >> 2) * (1 + rank * perRow % 4 / 4);
	const columns = given.map(cells => joinQuarters(cells, perRow));
	const top = Math.floor(last / perRow), rows = top - Math.floor(first / perRow) + 1;
	const rowHeight = Math.min(32, Math.max(14, 240 / rows));
	const startNs = steps[0].since_ns, endNs = steps[steps.length - 1].until_ns;
	const xOf = ns => CHART_WIDTH * (ns - startNs) / (endNs - startNs);
	const xs = [0, ...steps.map(step => xOf(step.until_ns))];
	const ys = Array.from({ length: rows + 1 }, (_, row) => TOP + row * rowHeight);
	const rateOf = (count, i) => 1e9 * count / (steps[i].until_ns - steps[i].since_ns);
	const rates = columns.flatMap((cells, i) => cells.map(([, count]) => rateOf(count, i)));
	const least = Math.min(...rates), greatest = most(rates);
	const level = rate => greatest > 2 * least ?
		Math.log(rate / least) / Math.log(greatest / least) : rate / greatest;
	const picture = wideChart("Heat map. The arrow keys choose a cell.", ys[rows],
		ticks(startNs, endNs, 10).map(ns => [xOf(ns), formatTime(ns)]),
		ys.map((y, row) => [y, formatTime(lowNs(top + 1 - row))])
			.filter((_, row) => rows < 18 || row % 2 === 0),
		svg("rect", { class: "ground", y: TOP, width: CHART_WIDTH, height: rows * rowHeight }),
		columns.map((cells, i) => cells.map(([rank, count]) => svg("rect", {
			class: "cell", style: `fill: ${shade(level(rateOf(count, i)))}`,
			x: xs[i], width: Math.max(xs[i + 1] - xs[i] - 0.5, 1),
			y: ys[top - rank], height: rowHeight - 0.5,
		}))));
	const slowest = columns.findIndex(cells => cells.some(([rank]) => rank === top));
	const command = html("div", {});
	const chart = addCursor(picture, xs, ys, [slowest, 0], (i, row) => {
		fill(command, commandLine(commandFor(file, steps[i])));
		return describeStep(steps[i], [lowNs(top - row), lowNs(top - row + 1)],
			new Map(columns[i]).get(top - row) || 0,
			sum(columns[i].map(([, count]) => count)));
	});
	const perSecond = rate => Number(rate.toPrecision(2)).toLocaleString("en-US");

	return [shadeLegend(greatest > 2 * least ? perSecond(least) : 0,
		`${perSecond(greatest)} a second`), chart, command];
}

function overTime(run)
{
	const { steps, report } = run;
	const choice = (title, cellsOf) =>
		[elide(title, 90), () => heatMap(run, steps.map(cellsOf))];

	if (!steps.length)
		return faint("The recording has no length.");
	if (steps.length < run.intervals)
		leftOut.add(`The detail of ${plural(run.intervals, "interval")}, which ` +
			`the heat map joins into ${steps.length}`);
	return [
		faint("How many samples took how long, in each interval. Click a cell to hold " +
			"it; the command below reports on that time alone." +
			(steps.length < 5 ? " Record with a shorter --interval for more columns." : "")),
		chooser("Show", [
			...report.flows.slice(0, steps[0].flows.length).map((flow, i) =>
				choice(`flow ${formatPath(flow.path)}`, step => step.flows[i])),
			choice("wakeup latency of all tasks", step => step.wakeup_latency),
			...report.roles.slice(0, steps[0].roles.length).map((role, i) =>
				choice(`wakeup latency of ${role.role}`, step => step.roles[i])),
		]),
	];
}

function migrationMatrix({ cpus, per_cell: perCell, cells })
{
	const EDGE = 56, size = Math.ceil(cpus / perCell);
	const side = Math.max(9, Math.min(64, Math.floor(560 / size)));
	const bounds = Array.from({ length: size + 1 }, (_, i) => EDGE + i * side);
	const greatest = most(cells.map(cell => cell.count));
	const busiest = cells.find(cell => cell.count === greatest);
	const name = i => perCell === 1 ? `CPU ${i}` :
		`CPUs ${i * perCell}-${Math.min((i + 1) * perCell, cpus) - 1}`;
	const picture = svg("svg", {
		width: bounds[size] + 8, viewBox: `0 0 ${bounds[size] + 8} ${bounds[size] + 8}`,
		"aria-label": "Migrations. The arrow keys choose a pair of CPUs.",
	},
	svg("rect", { class: "ground", x: EDGE, y: EDGE, width: size * side, height: size * side }),
	tickLabel(EDGE + size * side / 2, 26, "middle", "to CPU"),
	svg("g", { transform: `translate(16 ${EDGE + size * side / 2}) rotate(-90)` },
		tickLabel(0, 0, "middle", "from CPU")),
	bounds.slice(0, size).map((at, i) => i % Math.ceil(30 / side) === 0 && [
		tickLabel(at + side / 2, EDGE - 7, "middle", String(i * perCell)),
		tickLabel(EDGE - 7, at + side / 2 + 4, "end", String(i * perCell)),
	]),
	cells.map(({ from, to, count }) => [
		svg("rect", { class: "cell", x: bounds[to], y: bounds[from], width: side - 1,
			height: side - 1, style: `fill: ${shade(count / greatest)}` }),
		formatCount(count).length * 8 < side && svg("text", {
			x: bounds[to] + side / 2, y: bounds[from] + side / 2 + 4,
			"text-anchor": "middle",
			style: count > greatest * 0.55 ? "fill: var(--page)" : "",
		}, formatCount(count)),
	]));
	const chart = addCursor(picture, bounds, bounds, [busiest.to, busiest.from],
		(to, from) => {
			const cell = cells.find(one => one.from === from && one.to === to);

			return `${name(from)} to ${name(to)}: ` + (!cell ? "none" :
				`${plural(cell.count, "migration")}, with a mean wait of ` +
				formatMean(cell.ns, cell.count));
		});

	if (perCell > 1)
		leftOut.add(`Single CPUs in the migration matrix, whose cells have ${perCell}`);
	chart.style.width = `${Math.max(bounds[size] + 8, 280)}px`;
	return html("div", {}, chart, shadeLegend(1, formatCount(greatest)));
}

function migrations(run)
{
	const { report, matrix } = run, unpaired = report.counters.unpaired_migrations;

	if (!matrix.cells.length && !report.tables.migrations.total)
		return faint("No wait ended on another CPU.");
	return [
		faint("Waits that ended on another CPU than the task last ran on." +
			(unpaired ? ` The matrix lacks ${formatCount(unpaired)}; raise --memory.` : "")),
		html("div", { class: "columns" },
			matrix.cells.length && migrationMatrix(matrix),
			html("div", {}, flatTable(report.tables.migrations))),
	];
}
