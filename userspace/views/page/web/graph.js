// SPDX-License-Identifier: GPL-2.0
/* The wait-for graph, in layers from left to right. */
/* global most sum formatTime formatCount formatMean plural elide html svg faint
   chooser readout withReadout sortable */
/* exported waitForGraph */
"use strict";

const GRAPH = {
	edges: 40, mainEdges: 10, least: 0.1, named: 6,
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

function edgeLabel(edge)
{
	return edge.count ?
		[`${formatCount(edge.count)} \u00d7`, formatMean(edgeLatency(edge), edge.count)] :
		[`${formatCount(edge.handbacks)} \u00d7`, "handed back"];
}

function drawEdge(edge, curve, mostNs)
{
	const [a, b, c, d] = curve;

	return svg("g", { class: "edge" },
		svg("path", {
			d: `M${a} C${b} ${c} ${d}`,
			"stroke-width": 1 + 4 * edgeLatency(edge) / (mostNs || 1),
			"stroke-dasharray": edge.count ? "none" : "2 3",
			"marker-end": "url(#arrow)",
		}),
		svg("g", { class: "label" }, edgeLabel(edge).map((text, i) =>
			svg("text", { y: i ? 13 : -4, "text-anchor": "middle" }, text))));
}

/* A box on the curve that is clear of those @taken, if there is one. x and y are its middle. */
function roomForLabel(edge, [a, b, c, d], taken)
{
	const width = 7.6 * most(edgeLabel(edge).map(text => text.length)), height = 34;
	const isClear = box => taken.every(other =>
		2 * Math.abs(box.x - other.x) >= box.width + other.width ||
		2 * Math.abs(box.y - other.y) >= box.height + other.height);

	return [0.5, 0.6, 0.4, 0.7, 0.3, 0.8, 0.2].map(t => {
		const [x, y] = [0, 1].map(i => (1 - t) ** 3 * a[i] + 3 * (1 - t) ** 2 * t * b[i] +
			3 * (1 - t) * t ** 2 * c[i] + t ** 3 * d[i]);

		return { x, y, width, height };
	}).find(isClear);
}

function drawNode(node, role, listeners)
{
	const text = (y, style, words) => svg("text", {
		x: GRAPH.width / 2, y, class: style, "text-anchor": "middle",
	}, words);

	return svg("g", {
		class: role ? "node" : "node foreign", tabindex: 0,
		transform: `translate(${node.x} ${node.y})`, ...listeners,
	}, svg("title", {}, node.name),
	svg("rect", { width: GRAPH.width, height: GRAPH.height, rx: 6 }),
	text(role ? 18 : 26, "title", elide(node.name, 17)),
	role && text(35, "tick", `delay ${formatTime(role.delay_ns)}`));
}

function touches(edge, name)
{
	return edge.waker === name || edge.wakee === name;
}

/* Of all its edges, lest a role whose edges are not drawn seem to have none. */
function describeRole(name, listed, drawn)
{
	const own = listed.filter(edge => touches(edge, name));
	const total = own[0].waker === name ? own[0].edges_of_waker : own[0].edges_of_wakee;
	const hidden = total - drawn.filter(edge => touches(edge, name)).length;
	const list = (words, end, otherEnd) => {
		const all = own.filter(edge => edge[end] === name), rest = all.length - GRAPH.named;

		return !all.length ? "" : ` ${words} ` + all.slice(0, GRAPH.named)
			.map(edge => `${edge[otherEnd]} (${edgeLabel(edge).join(", ")})`).join(", ") +
			(rest > 0 ? ` and ${formatCount(rest)} more.` : ".");
	};

	return `${name}: ${plural(total, "edge")}, ` +
		(hidden ? `${formatCount(hidden)} not drawn.` : "all drawn.") +
		list("Woken by", "wakee", "waker") + list("Wakes", "waker", "wakee");
}

function graphPicture(edges, report)
{
	const byName = makeNodes(edges), nodes = [...byName.values()];
	const line = readout();
	let held = null;

	placeNodes(nodes);
	const curves = edges.map(edge => route(byName.get(edge.waker), byName.get(edge.wakee)));
	const lines = edges.map((edge, i) => drawEdge(edge, curves[i], most(edges.map(edgeLatency))));
	const boxes = nodes.map(node =>
		drawNode(node, report.roles.find(role => role.role === node.name), {
			pointerenter: () => choose(held || node), pointerleave: () => choose(held),
			focus: () => choose(node), blur: () => choose(held),
			keydown: ({ key }) => key === "Enter" && hold(node),
		}));
	const width = most(nodes.map(node => node.x)) + GRAPH.width + 4;
	const height = most(nodes.map(node => node.y)) + GRAPH.height + GRAPH.margin;
	const chart = withReadout(html("div", { class: "scroll" }, svg("svg", {
		viewBox: `0 0 ${width} ${height}`,
		style: `max-width: ${width}px; min-width: ${0.75 * width}px`,
		click: ({ target }) => hold(nodes[boxes.indexOf(target.closest(".node"))]),
	}, svg("marker", {
		id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 12,
		markerHeight: 12, refX: 10, refY: 6, orient: "auto",
	}, svg("path", { d: "M0,0 12,6 0,12" })), lines, boxes)), line);

	function hold(node)
	{
		held = node === held ? null : node;
		chart.classList.toggle("held", !!held);
		choose(held);
	}

	/* The heavier edges come first, and so get the room for a label. */
	function choose(node)
	{
		const taken = nodes.map(({ x, y }) => ({
			x: x + GRAPH.width / 2, y: y + GRAPH.height / 2,
			width: GRAPH.width, height: GRAPH.height,
		}));

		edges.forEach((edge, i) => {
			const isLabelled = node ? touches(edge, node.name) : edges.length <= GRAPH.mainEdges;
			const room = isLabelled && roomForLabel(edge, curves[i], taken);

			lines[i].classList.toggle("dimmed", !!node && !isLabelled);
			lines[i].classList.toggle("quiet", !room);
			if (room) {
				lines[i].lastChild.setAttribute("transform", `translate(${room.x} ${room.y})`);
				taken.push(room);
			}
		});
		nodes.forEach((other, i) => boxes[i].classList.toggle("chosen", other === node));
		line.textContent = node ? describeRole(node.name, report.edges, edges) :
			"Point at a role, or tab to it, for its edges. A click holds it.";
	}

	chart.addEventListener("keydown", ({ key }) => key === "Escape" && hold(null));
	choose(null);
	return chart;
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
	const { edges } = run.report;
	const main = mainEdges(edges), many = edges.slice(0, GRAPH.edges);
	const choice = (words, drawn) =>
		[`${words} (${drawn.length} of ${formatCount(run.totals.edges)})`,
			() => graphPicture(drawn, run.report)];
	const mean = (title, ns) => ({
		title,
		key: edge => edge.count ? ns(edge) / edge.count : null,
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
				key: edge => edge[`${title}_ns`],
				text: edge => edge[`${title}_ns`] === null ? "-" :
					formatTime(edge[`${title}_ns`]),
			})),
			mean("mean sleep", edge => edge.sleep_ns),
			{ title: "handbacks", key: edge => edge.handbacks,
				text: edge => formatCount(edge.handbacks) },
		], edges),
	];
}
