// SPDX-License-Identifier: GPL-2.0
/* The picture on the first screen: a whole time as one bar, divided into its parts. */
/* global STATES sum most formatTime formatShare html explain hopTime shownHops */
/* exported hopPieces statePieces strips */
"use strict";

/* A piece has a state for its colour, words for the legend, a time, and maybe a role. */
function statePieces(nsOf, role)
{
	return Object.entries(STATES).map(([state, words]) =>
		({ state, words, role, ns: nsOf(state) }));
}

/* The mean of @count flows, hop by hop, with the hops' names to go below. */
function hopPieces(flow, count)
{
	const hops = shownHops(flow.kind, flow.hops);

	return {
		pieces: hops.flatMap(hop => statePieces(state => hop.by_state[state] / count, hop.role)),
		labels: hops.map(hop => ({ text: hop.role, ns: hopTime(hop) / count })),
	};
}

function totalOf(pieces)
{
	return sum(pieces.map(piece => piece.ns));
}

function strip({ title, pieces, labels = [] }, scaleNs)
{
	const width = ns => `width: ${100 * ns / scaleNs}%`;

	return html("div", { class: "strip" },
		html("p", {}, title, ": ", html("b", {}, formatTime(totalOf(pieces)))),
		html("div", { class: "bar" }, pieces.map(({ state, words, role, ns }) => html("span", {
			class: state, style: width(ns),
			"aria-description": `${role ? `${role}, ` : ""}${words}: ${formatTime(ns)}`,
		}))),
		html("div", { class: "labels" }, labels.map(({ text, ns }) =>
			html("span", { style: width(ns) }, ns > 0.1 * scaleNs && text))));
}

/* Each of @given has a title and pieces. They are drawn on one scale. */
function strips(given)
{
	const rows = given.map(row => ({ ...row, pieces: row.pieces.filter(piece => piece.ns >= 1) }));
	const all = rows.flatMap(row => row.pieces);
	const scaleNs = most(rows.map(row => totalOf(row.pieces)));
	const nsOf = words => totalOf(all.filter(piece => piece.words === words));
	const kinds = [...new Map(all.map(piece => [piece.words, piece.state]))]
		.sort(([a], [b]) => nsOf(b) - nsOf(a));

	return scaleNs && html("figure", {}, rows.map(row => strip(row, scaleNs)),
		html("div", { class: "legend" }, kinds.map(([words, state]) =>
			html("span", {}, html("i", { class: state }), explain(words),
				rows.length === 1 && ` ${formatShare(nsOf(words), scaleNs)}`))));
}
