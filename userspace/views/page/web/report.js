// SPDX-License-Identifier: GPL-2.0
/* The sections of one recording's page. */
/* global formatTime formatPath plural elide html faint warning section chooser
   card table flatTable leaveOut wholeWords explain hopPieces statePieces strips flowCards
   sampleCards waitForGraph distribution overTime migrations flameGraphs topDown */
/* exported runWarnings noteRowsLeftOut cpuTables decisionTables reportSections */
"use strict";

const ROLE_HISTOGRAMS = {
	wakeup_latency: "wakeup latency",
	preempt_wait: "wait after preemption",
	migrated_wait: "wait with migration",
	run_length: "run length",
};

function runWarnings(run)
{
	return [
		!run.report.complete && warning("The recording is incomplete. " +
			"This is up to its last whole interval."),
		run.losses.map(loss => warning(`Lost: ${loss}.`)),
		run.ejection.map(text => warning(text)),
	];
}

function noteRowsLeftOut(run, suffix)
{
	const nouns = { flows: "path", edges: "edge", worst: "slow flow" };

	for (const [key, noun] of Object.entries(nouns))
		leaveOut(run.report[key].length, run.totals[key], noun, suffix);
	for (const [name, { rows, total }] of Object.entries(run.report.tables))
		leaveOut(rows.length, total, "row", ` of ${name}${suffix}`);
}

function spendingTable({ lines }, elapsed)
{
	return table("causes", [
		{ title: "time", text: line => formatTime(line.ns) },
		{ title: "", class: "lane", text: line => html("div", { class: "track" },
			html("span", {
				class: line.state, style: `left: 0; width: ${100 * line.ns / elapsed}%`,
			})) },
		{ title: "what", class: "words", text: line => line.text },
	], lines);
}

function whereTimeWent({ spendings: [leading, other], headroom, report })
{
	return leading && [
		html("h3", {}, explain(leading.title)), spendingTable(leading, report.elapsed_ns),
		headroom && html("p", {}, explain(headroom)),
		other && card(other.title, false, () => spendingTable(other, report.elapsed_ns)),
	];
}

/* What the headline speaks of: the leading flow, or else the most delayed role. */
function findingPicture({ leading_flow: place, report })
{
	const flow = report.flows[place], [role] = report.roles;

	if (flow)
		return strips([{ title: explain("The average flow"), ...hopPieces(flow, flow.count) }]);
	return role && strips([{
		title: wholeWords(`The time that ${role.role} wanted a CPU`),
		pieces: statePieces(state => state === "sleep" ? 0 : role[`${state}_ns`]),
	}]);
}

function reportFinding(run)
{
	const { report } = run, [headline, ...rest] = run.finding;

	return html("section", { id: "finding" },
		faint([run.file, `Linux ${report.info.kernel || "?"}`,
			report.info.scheduler || "?", plural(report.cpus, "CPU"),
			formatTime(report.elapsed_ns),
			run.losses.length ? "some data lost" : "nothing lost"].join(" \u00b7 ")),
		html("h1", {}, explain(headline)),
		rest.map(text => html("p", { class: "lead" }, explain(text))),
		runWarnings(run),
		findingPicture(run),
		whereTimeWent(run),
		run.notes.map(text => text.startsWith("Warning") ? warning(text) : faint(text)));
}

function latencies(run)
{
	const { flows, roles } = run.report;
	const choice = (name, histogram) => histogram.count &&
		[elide(name, 90), () => distribution([{ name, histogram }])];
	const choices = [
		...flows.map(flow => choice(`flow ${formatPath(flow.path)}`, flow.histogram)),
		choice("wakeup latency of all tasks", run.wakeups),
		...roles.flatMap(role => Object.entries(ROLE_HISTOGRAMS).map(([key, title]) =>
			choice(`${title} of ${role.role}`, role.histograms[key]))),
	].filter(Boolean);

	if (!choices.length)
		return faint("There are no samples.");
	return [faint("The share of samples by their time. Percentiles are within 6.25%."),
		chooser("Show", choices)];
}

const CPU_TABLES = ["by_cpu", "cpu_roles"];
const DECISION_TABLES = ["queues", "wakeup_outcomes", "slices", "preemptions", "wasted"];

function flatTables(tables, isWanted, titlesAll)
{
	return Object.entries(tables).filter(([name]) => isWanted(name))
		.map(([, one], place) => [(titlesAll || place > 0) && html("h3", {}, one.title),
			faint(`${one.about}.`.replace(/./, first => first.toUpperCase())),
			one.total ? flatTable(one) : faint("None was seen.")]);
}

function cpuTables({ report: { tables } })
{
	return tables.by_cpu ? flatTables(tables, name => CPU_TABLES.includes(name)) :
		faint("Unavailable: the recording is older than this, or was made with --wakeups-only.");
}

function decisionTables({ report: { tables }, sched_ext: notes })
{
	return [
		flatTables(tables, name => DECISION_TABLES.includes(name) &&
			(name !== "queues" || tables.queues.total), true),
		notes.map(text => html("p", {}, text)),
		!tables.preemptions && faint("Record with --decisions to see how wakeups " +
			"fared, preemptions, slices and wasted CPUs."),
	];
}

function roleTables({ tables })
{
	return [
		faint("Point at a column's title for its meaning, and click it to sort."),
		flatTables(tables, name =>
			!["migrations", ...CPU_TABLES, ...DECISION_TABLES].includes(name)),
	];
}

function conditionCards({ info, options })
{
	const list = pairs => () => table("rows", [
		{ title: "name", class: "name", text: pair => pair[0] },
		{ title: "value", class: "name", text: pair => pair[1] },
	], Object.entries(pairs));

	return [card("The conditions of the run", false, list(info)),
		card("The session's options", false, list(options))];
}

function reportSections({ run, flames })
{
	document.title = `schedflow: ${run.file}`;
	noteRowsLeftOut(run, "");
	return [
		reportFinding(run),
		section("flows", "Flows", flowCards(run)),
		section("graph", "Wait-for graph", waitForGraph(run)),
		section("latency", "Latency", latencies(run)),
		section("time", "Over time", overTime(run)),
		section("cpus", "CPUs", cpuTables(run)),
		section("decisions", "Decisions", decisionTables(run)),
		section("migrations", "Migrations", migrations(run)),
		section("slowest", "Slowest flows", sampleCards(run)),
		section("stacks", "Stacks", flameGraphs(flames, null)),
		section("topdown", "Top-down", topDown(run)),
		section("roles", "Roles", roleTables(run.report), conditionCards(run.report)),
	];
}
