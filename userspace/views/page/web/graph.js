// SPDX-License-Identifier: GPL-2.0
/* The wait-for graph, in layers from left to right. */
/* global most sum formatTime formatCount formatMean elide html svg faint chooser
   readout sortable */
/* exported waitForGraph */
"use strict";

const GRAPH = {
	edges: 40, mainEdges: 10, least: 0.1,
	width: 140, height: 44, across: 232, down: 88, margin: 56,
};

function edgeLatency(edge)
{
	return edge.waking_ns + edge.queue_ns;
}

function makeNodes(edges)
{
	const nodes = new Map();

	for (const edge of edges) {
		for (const name of [edge.waker, edge.wakee])
			if (!nodes.has(name))
				nodes.set(name, { name, wakees: [], wakers: [], layer: 0 });
		if (edge.waker === edge.wakee)
			continue;
		nodes.get(edge.waker).wakees.push(nodes.get(edge.wakee));
		nodes.get(edge.wakee).wakers.push(nodes.get(edge.waker));
	}
	return nodes;
}

/* Wakers before their wakees, but for the edge that closes a loop. */
function inOrder(nodes)
{
	const seen = new Set(), order = [];

	function visit(node)
	{
		if (seen.has(node))
			return;
		seen.add(node);
		node.wakees.forEach(visit);
		order.unshift(node);
	}

	nodes.filter(node => !node.wakers.length).forEach(visit);
	nodes.forEach(visit);
	return order;
}

function placeNodes(nodes)
{
	const order = inOrder(nodes), layers = [];
	const earlier = node => node.wakers
		.filter(waker => order.indexOf(waker) < order.indexOf(node));
	const wantedY = node => sum(earlier(node).map(waker => waker.y)) /
		earlier(node).length || 0;

	for (const node of order)
		node.layer = most(earlier(node).map(waker => waker.layer + 1));
	for (const node of nodes)
		layers[node.layer] = [...layers[node.layer] || [], node];
	for (const layer of layers) {
		layer.sort((a, b) => wantedY(a) - wantedY(b));
		layer.forEach((node, place) => {
			node.x = 4 + node.layer * GRAPH.across;
			node.y = GRAPH.margin + place * GRAPH.down;
		});
	}
}

/* The four points of a Bezier curve. Edges that would cross a node go round. */
function route(from, to)
{
	const { width, height } = GRAPH, middle = width / 2;

	if (from === to)
		return [[from.x + middle - 16, from.y], [from.x + middle - 34, from.y - 36],
			[to.x + middle + 34, to.y - 36], [to.x + middle + 16, to.y]];
	if (to.layer === from.layer + 1)
		return [[from.x + width, from.y + height / 2],
			[from.x + width + 45, from.y + height / 2],
			[to.x - 45, to.y + height / 2], [to.x, to.y + height / 2]];
	if (to.layer > from.layer)
		return [[from.x + width - 14, from.y], [from.x + width + 30, from.y - 50],
			[to.x - 30, to.y - 50], [to.x + 14, to.y]];
	return [[from.x + 30, from.y + height], [from.x, from.y + height + 46],
		[to.x + width, to.y + height + 46], [to.x + width - 30, to.y + height]];
}

function drawEdge(edge, nodes, mostNs)
{
	const [a, b, c, d] = route(nodes.get(edge.waker), nodes.get(edge.wakee));
	const [x, y] = [0, 1].map(i => (a[i] + 3 * b[i] + 3 * c[i] + d[i]) / 8);
	const label = (dy, text) =>
		svg("text", { x, y: y + dy, "text-anchor": "middle" }, text);

	return svg("g", { class: "edge" },
		svg("path", {
			d: `M${a} C${b} ${c} ${d}`,
			"stroke-width": 1 + 4 * edgeLatency(edge) / (mostNs || 1),
			"stroke-dasharray": edge.count ? "none" : "2 3",
			"marker-end": "url(#arrow)",
		}),
		label(-7, `${formatCount(edge.count || edge.handbacks)} \u00d7`),
		label(15, edge.count ? formatMean(edgeLatency(edge), edge.count) :
			"handed back"));
}

function drawNode(node, role, choose)
{
	const text = (y, style, words) => svg("text", {
		x: GRAPH.width / 2, y, class: style, "text-anchor": "middle",
	}, words);

	return svg("g", {
		class: role ? "node" : "node foreign", tabindex: 0,
		transform: `translate(${node.x} ${node.y})`,
		focus: () => choose(node), pointerenter: () => choose(node),
		blur: () => choose(null), pointerleave: () => choose(null),
	}, svg("title", {}, node.name),
	svg("rect", { width: GRAPH.width, height: GRAPH.height, rx: 6 }),
	text(role ? 18 : 26, "title", elide(node.name, 17)),
	role && text(35, "tick", `delay ${formatTime(role.delay_ns)}`));
}

function graphPicture(edges, roles)
{
	const byName = makeNodes(edges), nodes = [...byName.values()];
	const line = readout();
	const list = (word, chosen, other) => chosen.length ? ` ${word} ` + chosen
		.map(edge => `${edge[other]} (${formatCount(edge.count)} \u00d7)`)
		.join(", ") + "." : "";

	placeNodes(nodes);
	const lines = edges.map(edge =>
		drawEdge(edge, byName, most(edges.map(edgeLatency))));
	const boxes = nodes.map(node =>
		drawNode(node, roles.find(role => role.role === node.name), choose));

	function choose(node)
	{
		const name = node && node.name;

		edges.forEach((edge, i) => {
			lines[i].classList.toggle("dimmed",
				!!node && edge.waker !== name && edge.wakee !== name);
			lines[i].classList.toggle("quiet",
				!node && edges.length > GRAPH.mainEdges);
		});
		nodes.forEach((other, i) =>
			boxes[i].classList.toggle("chosen", other === node));
		line.textContent = !node ? "Point at a role, or tab to it, for its edges." :
			`${name}:` +
			list("Woken by", edges.filter(edge => edge.wakee === name), "waker") +
			list("Wakes", edges.filter(edge => edge.waker === name), "wakee");
	}

	const width = most(nodes.map(node => node.x)) + GRAPH.width + 4;
	const height = most(nodes.map(node => node.y)) + GRAPH.height + GRAPH.margin;

	choose(null);
	return [html("div", { class: "scroll" }, svg("svg", {
		viewBox: `0 0 ${width} ${height}`,
		style: `max-width: ${width}px; min-width: ${0.75 * width}px`,
	}, svg("marker", {
		id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 12,
		markerHeight: 12, refX: 10, refY: 6, orient: "auto",
	}, svg("path", { d: "M0,0 12,6 0,12", fill: "#57606a" })), lines, boxes)), line];
}

/* Those that are neither rare nor fast, which start-up alone would make. */
function mainEdges(edges)
{
	const mostCount = most(edges.map(edge => edge.count));
	const matters = edge => edgeLatency(edge) >= GRAPH.least * edgeLatency(edges[0]) ||
		edge.count >= Math.min(GRAPH.least * mostCount, 100);

	return edges.filter(matters).slice(0, GRAPH.mainEdges);
}

function waitForGraph(run)
{
	const { edges, roles } = run.report;
	const main = mainEdges(edges), many = edges.slice(0, GRAPH.edges);
	const choice = (words, drawn) =>
		[`${words} (${drawn.length} of ${formatCount(run.totals.edges)})`,
			() => graphPicture(drawn, roles)];
	const mean = (title, ns) => ({
		title,
		key: edge => ns(edge) / edge.count || 0,
		text: edge => formatMean(ns(edge), edge.count),
	});

	if (!edges.length)
		return faint("No task was woken.");
	return [
		faint("Who woke whom, how often, and the mean latency. A thicker arrow " +
			"has more latency in all. A dashed role is not among those listed " +
			"under Roles: an interrupt, or a task that was not traced."),
		chooser("Draw", [choice("the main edges", main),
			...many.length > main.length ? [choice("more edges", many)] : []]),
		sortable([
			{ title: "waker", class: "name", text: edge => edge.waker },
			{ title: "wakee", class: "name", text: edge => edge.wakee },
			{ title: "wakeups", key: edge => edge.count,
				text: edge => formatCount(edge.count) },
			{ title: "latency", key: edgeLatency,
				text: edge => formatTime(edgeLatency(edge)) },
			mean("mean latency", edgeLatency),
			...["p99", "max"].map(title => ({
				title,
				key: edge => edge[`${title}_ns`] || 0,
				text: edge => edge[`${title}_ns`] === null ? "-" :
					formatTime(edge[`${title}_ns`]),
			})),
			mean("mean sleep", edge => edge.sleep_ns),
			{ title: "handbacks", key: edge => edge.handbacks,
				text: edge => formatCount(edge.handbacks) },
		], edges),
	];
}
