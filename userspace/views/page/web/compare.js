// SPDX-License-Identifier: GPL-2.0
/* The sections of a comparison's page. */
/* global STATES sum most formatTime formatValue formatDelta formatPath plural elide html
   fill faint warning section menu chooser card table leftOut wholeWords explain
   explainTitle stateLegend hopTime waterfall hopPieces strips flowCards sampleCards
   waitForGraph distribution overTime migrations flameGraphs topDown runWarnings
   noteRowsLeftOut cpuTables decisionTables */
/* exported comparisonSections */
"use strict";

const CHANGES = ["better", "worse", "higher", "lower"];
const LEDGER_TERMS = {
	own: { state: "run", words: "the workload ran" },
	others: { state: "preempt", words: "other tasks ran" },
	idle_waiting: { state: "queue", words: "idle beside waiting work" },
	idle: { state: "sleep", words: "idle" },
};

/* The state whose colour a cause has, and the legend's words for it if it is a time spent. */
function lookOf(figure, cause)
{
	const term = figure.account === "ledger" && LEDGER_TERMS[cause.cause];

	return term || { state: cause.state || "sleep", words: STATES[cause.state] };
}

/* The largest causes of a figure's change, and the rest, so that they add up. */
function causeTable(figure)
{
	const LEAST = 0.02, greatest = most(figure.causes.map(cause => Math.abs(cause.delta_ns)));
	const rows = figure.causes.filter(cause => Math.abs(cause.delta_ns) > LEAST * greatest);
	const rest = (figure.per_operation ? figure.per_operation.delta_ns : figure.delta) -
		sum(rows.map(cause => cause.delta_ns));

	if (Math.abs(rest) >= 0.5)
		rows.push({ delta_ns: rest, state: "rest", sentence: "everything else" });
	const down = most(rows.map(cause => -cause.delta_ns));
	const span = down + most(rows.map(cause => cause.delta_ns));

	return rows.length && table("causes", [
		{ title: "change", text: cause => formatDelta(cause.delta_ns, "time") },
		{ title: "", class: "lane", text: cause => html("div", { class: "track" },
			html("span", {
				class: lookOf(figure, cause).state,
				style: `left: ${100 * (down + Math.min(cause.delta_ns, 0)) / span}%;` +
					`width: ${100 * Math.abs(cause.delta_ns) / span}%`,
			})) },
		{ title: "cause", class: "words", text: cause => cause.sentence },
	], rows);
}

/* The time that a figure's causes add up to, on the side "before" or "after". */
function causePieces(figure, side)
{
	const ns = figure.per_operation ? figure.per_operation[`${side}_ns`] : figure[side];
	const pieces = figure.causes
		.map(cause => ({ ...lookOf(figure, cause), role: cause.role, ns: cause[`${side}_ns`] }))
		.filter(piece => piece.words).sort((a, b) => b.words.localeCompare(a.words));
	const known = sum(pieces.map(piece => piece.ns));

	/* The parts of a side with more CPUs than the other can exceed its elapsed time. */
	return { pieces: known > ns ?
		pieces.map(piece => ({ ...piece, ns: piece.ns * ns / known })) :
		[...pieces, { state: "rest", words: "everything else", ns: ns - known }] };
}

function isSameFlow(a, b)
{
	return a.kind === b.kind && JSON.stringify(a.path) === JSON.stringify(b.path);
}

function outcomeWord(figure)
{
	return html("span", { class: hasChanged(figure) ? figure.outcome : "" },
		explain(figure.outcome));
}

function hasChanged(figure)
{
	return CHANGES.includes(figure.outcome);
}

/* With one run on a side, any difference may be a real one. */
function needsCauses(figure)
{
	return hasChanged(figure) || figure.outcome === "untested";
}

function inUnit(format, value, { unit, factor, suffix })
{
	return format(value * (factor || 1), unit) + (suffix ? ` ${suffix}` : "");
}

class ComparisonPage {
	constructor(data)
	{
		Object.assign(this, data);
		this.names = [data.comparison.before.name, data.comparison.after.name];
		this.sideViews = [];
	}

	measuresOf(row)
	{
		return this.measures.filter(({ name, is_minor: isMinor }) =>
			row[name] && (!isMinor || hasChanged(row[name])));
	}

	figureTable(row)
	{
		const value = (title, key, format) => ({
			title, text: measure => inUnit(format, row[measure.name][key], measure),
		});
		const interval = measure => row[measure.name].low === null ? "-" :
			["low", "high"].map(end => inUnit(formatDelta, row[measure.name][end], measure))
				.join(" to ");

		return table("rows figures", [
			{ title: "", class: "name", text: measure => [explainTitle(measure.title),
				measure.is_total && this.comparison.per_second && "/s"] },
			value(wholeWords(this.names[0]), "before", formatValue),
			value(wholeWords(this.names[1]), "after", formatValue),
			value("change", "delta", formatDelta),
			{ title: "interval", class: "figure interval", text: interval },
			{ title: "", class: "outcome", text: ({ name }) => outcomeWord(row[name]) },
		], this.measuresOf(row));
	}

	rowCauses(row, except)
	{
		return this.measuresOf(row)
			.filter(({ name }) => row[name].causes && row[name] !== except &&
				needsCauses(row[name]))
			.map(({ name, title }) => [
				html("h3", {}, explain(row[name].account_title || `Why the ${title} changed`)),
				causeTable(row[name])]);
	}

	rowOfFlow(flow)
	{
		return this.comparison.flows.find(row => isSameFlow(row, flow));
	}

	leadingFigure()
	{
		const [flow] = this.sides[0].flows;

		if (this.comparison.explained)
			return [null, this.comparison.whole[this.comparison.explained]];
		if (flow)
			return [`The mean of ${formatPath(flow.path)}`, this.rowOfFlow(flow).mean];
		return ["The mean wait of all traced tasks", this.comparison.whole.delay];
	}

	/* The leading figure on both sides, by what its time went to. */
	findingPicture(lead)
	{
		const isFlow = !this.comparison.explained && this.sides[0].flows.length;

		return strips(["before", "after"].map((side, i) => ({
			title: [html("b", {}, wholeWords(this.names[i])),
				i && [" (", outcomeWord(lead), ")"], lead.per_operation && ", per operation"],
			...isFlow ? hopPieces(this.sides[i].flows[0], 1) : causePieces(lead, side),
		})));
	}

	finding()
	{
		const { comparison, names } = this, [title, lead] = this.leadingFigure();
		const { changed, summary: [verdict, ...sentences] } = comparison;

		return html("section", { id: "finding" },
			faint(`${plural(comparison.before.runs, "run")} of ${names[0]} against ` +
				`${comparison.after.runs} of ${names[1]} \u00b7 ` + (changed.length ?
				`Changed: ${changed.join("; ")}` : "No recorded condition changed")),
			html("h1", {}, explain(verdict)),
			lead && [
				html("p", { class: "lead" }, explain(lead.account_title ||
					`${title} went from ${formatTime(lead.before)} to ` +
					`${formatTime(lead.after)}: ${formatDelta(lead.delta, "time")}, ` +
					`${lead.outcome}.`)),
				this.findingPicture(lead),
				(lead.account || needsCauses(lead)) && causeTable(lead),
			],
			sentences.map(sentence => html("p", {}, explain(sentence))),
			comparison.cures.length && card("Worth a try", false, () =>
				comparison.cures.map(cure => [
					html("p", {}, html("b", {}, cure.knob), explain(`: ${cure.why}.`)),
					html("p", {}, html("code", {}, cure.command))])),
			comparison.basis_reason &&
				faint(`${comparison.basis_reason}. Edges and roles are compared instead.`),
			comparison.warnings.map(warning));
	}

	/* Culprits are not pooled, so the words are those of the median run. */
	pooledWaterfall(flow, side, scaleNs)
	{
		const told = this.sides[side].run.report.flows.find(one => isSameFlow(one, flow));
		const hops = flow.hops.map((hop, i) =>
			({ ...hop, mostly: told ? told.hops[i].mostly : "unavailable" }));

		return waterfall(flow.kind, { hops }, 1, scaleNs, "mostly, in the median run",
			hop => hop.mostly);
	}

	flowPair(index)
	{
		const pair = this.sides.map(side => side.flows[index]);
		const means = pair.map(flow => sum(flow.hops.map(hopTime)));
		const row = this.rowOfFlow(pair[0]);

		return card(html("b", {}, wholeWords(formatPath(row.path))), !index, () => [
			pair.map((flow, side) => [
				html("h3", {}, `${this.names[side]}: ${formatTime(means[side])}`),
				this.pooledWaterfall(flow, side, most(means)),
			]),
			stateLegend(pair.flatMap(flow => flow.hops)),
			this.figureTable(row), this.rowCauses(row, this.leadingFigure()[1]),
		]);
	}

	flows()
	{
		if (!this.sides[0].flows.length)
			return this.ofEachSide(flowCards);
		return [faint("The leading flows, as means over the runs, on one scale."),
			this.sides[0].flows.map((_, index) => this.flowPair(index))];
	}

	latencies()
	{
		const choice = (title, histogramOf) => [elide(title, 90), () =>
			distribution(this.sides.map((side, i) =>
				({ name: this.names[i], histogram: histogramOf(side) })))];

		return [
			faint("The samples of all of a side's runs together. The verdict " +
				"rests on the runs' own figures instead."),
			chooser("Show", [
				...this.sides[0].flows.map((flow, i) =>
					choice(`flow ${formatPath(flow.path)}`, side => side.flows[i].histogram)),
				choice("wakeup latency of all tasks", side => side.wakeups),
			]),
		];
	}

	/* In every section at once. Those above change height, so @origin is kept in place. */
	chooseSide(index, origin)
	{
		const { top } = origin.getBoundingClientRect();

		for (const { select, body, drawn } of this.sideViews) {
			select.selectedIndex = index;
			fill(body, drawn[index]);
		}
		scrollBy(0, origin.getBoundingClientRect().top - top);
	}

	/* Each side is drawn once, so that it notes what it leaves out. */
	ofEachSide(draw)
	{
		const runs = [1, 0].map(side => ({ name: this.names[side], run: this.sides[side].run }));
		const drawn = runs.map(({ run }) => html("div", {}, runWarnings(run), draw(run)));
		const body = html("div", {}, drawn[0]);
		const control = menu("The median run of",
			runs.map(({ name, run }) => `${name}: ${elide(run.file, 60)}`),
			(index, select) => this.chooseSide(index, select));

		this.sideViews.push({ select: control.querySelector("select"), body, drawn });
		return [control, body];
	}

	otherRows()
	{
		const { comparison } = this;
		const rowCard = (title, row) => {
			const changed = this.measuresOf(row).filter(({ name }) => hasChanged(row[name]));

			return card([wholeWords(title), html("span", { class: "faint" }, changed
				.map(({ name, title: figure }) => `${figure} ${row[name].outcome}`)
				.join(" \u00b7 "))],
			false, () => [this.figureTable(row), this.rowCauses(row)]);
		};
		const list = (noun, rows, titleOf) => rows.length &&
			card(plural(rows.length, noun), false,
				() => rows.map(row => rowCard(titleOf(row), row)));

		if (comparison.rows_left_out)
			leftOut.add(plural(comparison.rows_left_out, "lighter row"));
		return [
			html("h3", {}, "All traced tasks"), this.figureTable(comparison.whole),
			this.rowCauses(comparison.whole, this.leadingFigure()[1]),
			list("role", comparison.roles, row => row.role),
			list("edge", comparison.edges, row => formatPath([row.waker, row.wakee])),
			list("path", comparison.flows, row => formatPath(row.path)),
		];
	}
}

function comparisonSections(data)
{
	const page = new ComparisonPage(data);

	document.title = `schedflow: ${page.names.join(" against ")}`;
	data.sides.forEach((side, i) => noteRowsLeftOut(side.run, ` of ${page.names[i]}`));
	return [
		page.finding(),
		section("flows", "Flows", page.flows()),
		section("latency", "Latency", page.latencies()),
		section("figures", "Figures", page.otherRows()),
		section("stacks", "Stacks",
			flameGraphs(data.flames, page.names, data.comparison.per_second)),
		section("graph", "Wait-for graph", page.ofEachSide(waitForGraph)),
		section("time", "Over time", page.ofEachSide(overTime)),
		section("cpus", "CPUs", page.ofEachSide(cpuTables)),
		section("decisions", "Decisions", page.ofEachSide(decisionTables)),
		section("migrations", "Migrations", page.ofEachSide(migrations)),
		section("slowest", "Slowest flows", page.ofEachSide(sampleCards)),
		section("topdown", "Top-down", page.ofEachSide(topDown)),
	];
}
