// SPDX-License-Identifier: GPL-2.0
/* Reads the figures that the command put in the page, and lays out the sections. */
/* global html faint section leftOut tipBox reportSections comparisonSections */
"use strict";

function leftOutSection()
{
	return section("left-out", "Left out",
		faint("To stay small, this page has only the heaviest of these. " +
			"--json and export have every one."),
		html("ul", {}, [...leftOut].map(text => html("li", {}, text))));
}

function main()
{
	const data = JSON.parse(document.getElementById("data").textContent);
	const sections = (data.comparison ? comparisonSections : reportSections)(data);

	if (leftOut.size)
		sections.push(leftOutSection());
	document.body.append(
		html("nav", {}, html("div", {}, html("b", {}, "schedflow"),
			sections.map((part, index) => html("a", { href: `#${part.id}` },
				index ? part.firstChild.textContent : "Finding")))),
		html("main", {}, sections,
			html("footer", {}, faint(`Written by schedflow ${data.version}`))),
		tipBox());
}

main();
