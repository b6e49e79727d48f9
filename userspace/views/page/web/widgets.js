// SPDX-License-Identifier: GPL-2.0
/*
 * Elements and controls. Names are untrusted, so the page parses no markup: a
 * string among an element's children becomes a text node.
 */
/* global formatCount plural */
/* exported html svg faint warning fill section chooser card table sortable flatTable
   addCursor readout ticks leftOut leaveOut */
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
		else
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
	return html("p", { class: "faint" }, text);
}

function warning(text)
{
	return html("p", { class: "warning" }, text);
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

/* A menu of [title, draw], and below it what the chosen one draws. */
function chooser(label, choices)
{
	const body = html("div", {}, choices[0][1]());
	const menu = html("select", {
		change: () => fill(body, choices[menu.selectedIndex][1]()),
	}, choices.map(([title]) => html("option", {}, title)));

	return [html("div", { class: "controls" },
		html("label", {}, `${label} `, menu)), body];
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

function tableRow(columns, row)
{
	return html("tr", {}, columns.map(column =>
		html("td", { class: column.class || "figure" }, column.text(row))));
}

/* A column has a title, text(row), and a class unless it is a figure. */
function table(style, columns, rows)
{
	const titles = columns.map(column =>
		html("th", { class: column.class || "figure", scope: "col" },
			column.title));

	return html("div", { class: "scroll" }, html("table", { class: style },
		html("thead", {}, html("tr", {}, titles)),
		html("tbody", {}, rows.map(row => tableRow(columns, row)))));
}

/* A table whose columns also have key(row). It starts with its first rows. */
function sortable(columns, given)
{
	const FIRST_ROWS = 10;
	const rows = given.slice();
	const more = html("button", { click: showAll },
		`Show all ${formatCount(rows.length)}`);
	const element = table("rows", columns.map(column => ({
		...column,
		title: html("button", {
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

		rows.sort((a, b) =>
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
function flatTable({ columns, rows })
{
	return sortable(columns.map((title, place) => ({
		title,
		class: rows.length && rows[0][place].length === 1 ? "name" : undefined,
		text: row => row[place][0],
		key: row => row[place].at(-1),
	})), rows);
}

/*
 * Lets the pointer and the arrow keys choose a cell of @picture. @xs and @ys are
 * the cells' bounds. Returns the line that shows describe(column, row).
 */
function addCursor(picture, xs, ys, start, describe)
{
	const STEPS = {
		ArrowLeft: [-1, 0], ArrowRight: [1, 0],
		ArrowUp: [0, -1], ArrowDown: [0, 1],
		Home: [-Infinity, 0], End: [Infinity, 0],
	};
	const clamp = (index, bounds) =>
		Math.max(0, Math.min(index, bounds.length - 2));
	const cellAt = (place, bounds) =>
		bounds.filter(bound => bound <= place).length - 1;
	const line = readout(), frame = svg("rect", { class: "cursor" });
	let column, row;

	function move(toColumn, toRow)
	{
		column = clamp(toColumn, xs);
		row = clamp(toRow, ys);
		build(frame, {
			x: xs[column], width: Math.max(xs[column + 1] - xs[column], 1),
			y: ys[row], height: ys[row + 1] - ys[row],
		}, []);
		line.textContent = describe(column, row);
	}

	picture.setAttribute("tabindex", 0);
	picture.setAttribute("role", "application");
	picture.addEventListener("keydown", event => {
		const step = STEPS[event.key];

		if (step) {
			event.preventDefault();
			move(column + step[0], row + step[1]);
		}
	});
	picture.addEventListener("pointermove", event => {
		const point = new DOMPoint(event.clientX, event.clientY)
			.matrixTransform(picture.getScreenCTM().inverse());

		move(cellAt(point.x, xs), cellAt(point.y, ys));
	});
	picture.append(frame);
	move(...start);
	return line;
}

/* Round values from @low up to @high, about @count of them. */
function ticks(low, high, count)
{
	const rough = (high - low) / count || 1;
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
	const values = [];

	for (let i = Math.ceil(low / step); i * step <= high; i++)
		values.push(i * step);
	return values;
}
