// SPDX-License-Identifier: GPL-2.0
/*
 * Elements and controls. Names are untrusted, so the page parses no markup: a
 * string among an element's children becomes a text node.
 */
/* global formatCount plural wholeWords explain titleTip explainTitle */
/* exported html svg build faint warning fill section menu chooser card commandLine table
   sortable flatTable readout leftOut leaveOut */
"use strict";

const leftOut = new Set();

function fill(element, ...children)
{
	element.replaceChildren(...children.flat(Infinity).filter(Boolean));
	return element;
}

function build(element, attributes, children)
{
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			element.addEventListener(name, value);
		else if (value !== undefined)
			element.setAttribute(name, value);
	}
	return fill(element, children);
}

/* An attribute whose value is a function is a listener. */
function html(tag, attributes, ...children)
{
	return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children)
{
	const space = "http://www.w3.org/2000/svg";

	return build(document.createElementNS(space, tag), attributes, children);
}

function faint(text)
{
	return html("p", { class: "faint" }, explain(text));
}

function warning(text)
{
	return html("p", { class: "warning" }, explain(text));
}

function readout()
{
	return html("p", { class: "readout", "aria-live": "polite" });
}

function section(id, title, ...children)
{
	return html("section", { id }, html("h2", {}, title), children);
}

function leaveOut(shown, total, noun, suffix = "")
{
	if (shown < total)
		leftOut.add(`${formatCount(total - shown)} of ${plural(total, noun)}${suffix}`);
}

function menu(label, titles, choose)
{
	return html("div", { class: "controls" }, html("label", {}, explain(`${label} `),
		html("select", { change: ({ target }) => choose(target.selectedIndex, target) },
			titles.map(title => html("option", {}, title)))));
}

/* A menu of [title, draw], and below it what the chosen one draws. */
function chooser(label, choices)
{
	const body = html("div", {}, choices[0][1]());

	return [menu(label, choices.map(([title]) => title),
		index => fill(body, choices[index][1]())), body];
}

/* Draws its content when it is first opened. */
function card(summary, isOpen, draw)
{
	const body = html("div", {}, isOpen && draw());
	const element = html("details", {
		class: "card",
		toggle: () => body.firstChild || fill(body, draw()),
	}, html("summary", {}, summary), body);

	element.open = isOpen;
	return element;
}

/* navigator.clipboard would be missing from a page that is served by plain HTTP. */
function commandLine(text)
{
	const code = html("code", {}, wholeWords(text));
	const button = html("button", {
		click: () => {
			getSelection().selectAllChildren(code);
			button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
		},
	}, "Copy");

	return html("div", { class: "controls command" }, code, button);
}

function tableRow(columns, row)
{
	return html("tr", {}, columns.map(column => {
		const content = column.text(row);
		const isText = column.class && typeof content === "string";

		/* Of the names, only those in parentheses are schedflow's own. */
		return html("td", { class: column.class || "figure" }, !isText ? content :
			column.class === "words" || content[0] === "(" ? explain(content) :
				wholeWords(content));
	}));
}

/* A column has a title, text(row), and a class unless it is a figure. */
function table(style, columns, rows)
{
	const titles = columns.map(({ title, class: kind }) =>
		html("th", { class: kind || "figure", scope: "col" },
			typeof title === "string" ? explainTitle(title) : title));

	return html("div", { class: "scroll" }, html("table", { class: style },
		html("thead", {}, html("tr", {}, titles)),
		html("tbody", {}, rows.map(row => tableRow(columns, row)))));
}

/* A table whose columns also have key(row), null for a gap. It starts with its first rows. */
function sortable(columns, given, name)
{
	const FIRST_ROWS = 10;
	const rows = given.slice();
	const more = html("button", { click: showAll },
		`Show all ${formatCount(rows.length)}`);
	const element = table("rows", columns.map(column => ({
		...column,
		title: html("button", {
			"aria-description": titleTip(column.title, name),
			click: event => sortBy(column, event.target.parentNode),
		}, column.title),
	})), []);
	let shown = FIRST_ROWS;

	function draw()
	{
		fill(element.querySelector("tbody"),
			rows.slice(0, shown).map(row => tableRow(columns, row)));
	}

	function showAll()
	{
		shown = shown === FIRST_ROWS ? rows.length : FIRST_ROWS;
		more.textContent = shown === FIRST_ROWS ?
			`Show all ${formatCount(rows.length)}` : "Show fewer";
		draw();
	}

	function sortBy(column, heading)
	{
		const key = column.key || column.text;
		const order = heading.getAttribute("aria-sort");
		const falls = order ? order === "ascending" : !column.class;

		rows.sort((a, b) => (key(a) === null) - (key(b) === null) ||
			((key(a) > key(b)) - (key(a) < key(b))) * (falls ? -1 : 1));
		for (const other of heading.parentNode.children)
			other.removeAttribute("aria-sort");
		heading.setAttribute("aria-sort", falls ? "descending" : "ascending");
		draw();
	}

	draw();
	return [element, rows.length > FIRST_ROWS &&
		html("div", { class: "controls" }, more)];
}

/* Each cell is [text], or for a figure [text, what it is sorted by]. */
function flatTable({ name, columns, rows })
{
	return sortable(columns.map((title, place) => ({
		title,
		class: rows.length && rows[0][place].length === 1 ? "name" : undefined,
		text: row => row[place][0],
		key: row => row[place].at(-1),
	})), rows, name);
}
