// SPDX-License-Identifier: GPL-2.0
/*
 * Shows an element's aria-description beside it, for the mouse, a finger and the
 * keyboard alike. A title attribute would serve only the mouse.
 */
/* global TERMS TITLES html */
/* exported wholeWords explain titleTip explainTitle tipBox */
"use strict";

/* Not within a name, such as event-loop or flow_worker. The longest term wins. */
const TERM_PATTERN = new RegExp("(^|[ (])(" +
	Object.keys(TERMS).sort((a, b) => b.length - a.length)
		.map(term => term.replace(/[()]/g, "\\$&")).join("|") +
	")(s?)(?=[,.:;)]*(?: |$))", "g");

/* A line would break within hog-*, kworker/0 or 5 ms, so each of those gets a box. */
function wholeWords(text)
{
	return text.split(/(\S*\d [num]?s\b\S*|\S+)/).map(word => /[-/]|\d |\S{20}/.test(word) ?
		html("span", { class: "whole" }, word) : word);
}

function term(text, meaning)
{
	return html("span", {
		class: "term", tabindex: 0, "aria-description": meaning,
		/* It may stand in the summary of a card. */
		click: event => event.preventDefault(),
	}, text);
}

/* A sentence, in which the first use of each term explains itself. */
function explain(text)
{
	const parts = [], seen = new Set();
	let done = 0;

	for (const match of text.matchAll(TERM_PATTERN)) {
		const [all, before, word, ending] = match;

		if (seen.has(word))
			continue;
		seen.add(word);
		parts.push(wholeWords(text.slice(done, match.index) + before),
			term(word + ending, TERMS[word]));
		done = match.index + all.length;
	}
	return [parts, wholeWords(text.slice(done))];
}

/* A title can be a user's own, such as "constructor". */
function titleTip(title, tableName)
{
	return [TITLES[`${tableName}.${title}`], TITLES[title]]
		.find(meaning => typeof meaning === "string");
}

function explainTitle(title)
{
	return titleTip(title) ? term(title, titleTip(title)) : explain(title);
}

function tipBox()
{
	const GAP = 6, box = html("div", { class: "tip", "aria-hidden": true, hidden: "" });

	function show({ target })
	{
		const owner = target.closest("[aria-description]");

		box.hidden = !owner;
		if (!owner)
			return;
		const { left, top, bottom } = owner.getBoundingClientRect();
		const { clientWidth, clientHeight } = document.documentElement;

		box.textContent = owner.getAttribute("aria-description");
		box.style.left = Math.max(GAP,
			Math.min(left, clientWidth - box.offsetWidth - GAP)) + "px";
		box.style.top = scrollY + (bottom + GAP + box.offsetHeight > clientHeight ?
			top - GAP - box.offsetHeight : bottom + GAP) + "px";
	}

	/* Not pointerover, which a resting mouse gets when Tab scrolls the page. */
	for (const type of ["pointermove", "focusin", "click"])
		document.addEventListener(type, show);
	document.addEventListener("keydown", () => box.hidden = true);
	return box;
}
