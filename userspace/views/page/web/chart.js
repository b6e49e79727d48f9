// SPDX-License-Identifier: GPL-2.0
/* What the charts share: axes that fit any width, and a cursor that a click holds. */
/* global html svg build readout */
/* exported CHART_WIDTH ticks tickClass tickLabel wideChart withReadout addCursor */
"use strict";

/* In the units of a wideChart()'s marks. */
const CHART_WIDTH = 1000;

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

/* A narrow screen has room for four labels. */
function tickClass(index, count)
{
	return index % Math.ceil(count / 4) ? "tick minor" : "tick";
}

function tickLabel(x, y, anchor, text, style = "tick")
{
	return svg("text", { class: style, x, y, "text-anchor": anchor }, text);
}

/* The marks stretch to the page's width, and the labels, each [place, text], do not. */
function wideChart(label, height, xLabels, yLabels, ...marks)
{
	return svg("svg", { class: "wide", height: height + 26, "aria-label": label },
		xLabels.map(([x, text], i) => tickLabel(`${100 * x / CHART_WIDTH}%`, height + 19,
			"middle", text, tickClass(i, xLabels.length))),
		yLabels.map(([y, text]) => tickLabel(-6, y + 4, "end", text)),
		svg("svg", {
			class: "marks", height, viewBox: `0 0 ${CHART_WIDTH} ${height}`,
			preserveAspectRatio: "none",
		}, marks));
}

/* The line stays on the screen for as long as any of the picture does. */
function withReadout(picture, line)
{
	return html("div", { class: "chart" }, picture, line);
}

/*
 * Lets the pointer, a tap and the arrow keys choose a cell of @picture. @xs and @ys
 * are the cells' bounds. Returns the picture with a line for describe(column, row).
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
	const indexAt = (place, bounds) =>
		clamp(bounds.filter(bound => bound <= place).length - 1, bounds);
	const line = readout(), frame = svg("rect", { class: "cursor" });
	const chart = withReadout(picture, line);
	let column, row, isHeld;

	function move([toColumn, toRow], holds)
	{
		column = clamp(toColumn, xs);
		row = clamp(toRow, ys);
		isHeld = chart.classList.toggle("held", holds);
		build(frame, {
			x: xs[column], width: Math.max(xs[column + 1] - xs[column], 1),
			y: ys[row], height: ys[row + 1] - ys[row],
		}, []);
		line.textContent = describe(column, row);
	}

	function cellOf(event)
	{
		const point = new DOMPoint(event.clientX, event.clientY)
			.matrixTransform(frame.getScreenCTM().inverse());

		return [indexAt(point.x, xs), indexAt(point.y, ys)];
	}

	picture.setAttribute("tabindex", 0);
	picture.setAttribute("role", "application");
	picture.addEventListener("keydown", event => {
		const step = event.key === "Escape" ? [0, 0] : STEPS[event.key];

		if (step) {
			event.preventDefault();
			move([column + step[0], row + step[1]], event.key !== "Escape");
		}
	});
	picture.addEventListener("pointermove", event => isHeld || move(cellOf(event), false));
	picture.addEventListener("click", event => {
		const cell = cellOf(event);

		move(cell, !isHeld || cell[0] !== column || cell[1] !== row);
	});
	(picture.querySelector(".marks") || picture).append(frame);
	move(start, false);
	return chart;
}
