// SPDX-License-Identifier: GPL-2.0
/* Flame graphs, from the outermost frame down. With two sides, they differ. */
/* global sum formatValue formatDelta formatShare plural html faint fill chooser
   readout withReadout leaveOut */
/* exported flameGraphs */
"use strict";

/* In the order of the menu. */
const STACK_KINDS = {
	event: "the sampled event",
	wakeup: "wakeup latency",
	preempt: "time preempted",
	cpu: "time on a CPU",
	sleep: "time asleep",
	yield: "time yielding",
	waker: "the sleep that wakers ended",
};
const FRAME_HEIGHT = 20;

/* A name's first letter says where the frame is from. */
function growTree(tree)
{
	const frame = (name, weights, depth, parent) => ({
		origin: name[0], weights, depth, parent, children: [],
		name: { k: `${name.slice(1)} [k]`, e: `(${name.slice(1)})` }[name[0]] ||
			name.slice(1),
		width: sum(weights),
	});
	const all = [frame("rall", tree.weights, 0, null)], path = [all[0]];

	for (const [depth, name, ...weights] of tree.frames) {
		path[depth] = frame(tree.names[name], weights, depth, path[depth - 1]);
		path[depth - 1].children.push(path[depth]);
		all.push(path[depth]);
	}
	for (const one of all)
		one.children.sort((a, b) => b.width - a.width);
	return all[0];
}

/* From -1 for a frame that went, to 1 for a new one. */
function growthOf(frame)
{
	const [before, after] = frame.weights;

	return (after - before) / Math.max(before, after);
}

function growthColour(growth)
{
	const size = Math.abs(growth);

	return `hsl(${growth > 0 ? 24 : 208}, ${90 * size ** 0.3}%, ` +
		`calc(var(--growth-least) + var(--growth-range) * ${size}))`;
}

/* The outermost frames that match, so that none counts twice. */
function matchesFrom(frame, matches)
{
	return matches(frame) ? [frame] :
		frame.children.flatMap(child => matchesFrom(child, matches));
}

function weightsOf(frames)
{
	return [0, 1].map(side => sum(frames.map(frame => frame.weights[side])));
}

class FlameGraph {
	/*
	 * @sides has the names of a comparison's sides, or is null. The graphs of
	 * all kinds share @search, so that its text outlasts each.
	 */
	constructor(tree, sides, search)
	{
		this.root = growTree(tree);
		this.zoomed = this.current = this.root;
		this.sides = sides;
		this.search = search;
		this.unit = tree.kind === "event" ? "count" : "time";
		this.boxes = new Map();
		this.line = readout();
		this.found = html("p", { class: "found", "aria-live": "polite" });
		this.area = html("div", {
			class: "flames", tabindex: 0, role: "application",
			"aria-label": "Flame graph", keydown: event => this.onKey(event),
		});
		this.element = html("div", {},
			html("div", { class: "controls" },
				html("label", {}, "Search ", html("input", {
					type: "search", value: search.text,
					input: ({ target }) => this.searchFor(target.value),
					keydown: ({ key }) => key === "Enter" && this.zoomToNextMatch(),
				})),
				html("button", { click: () => this.zoom(this.root) }, "Reset zoom")),
			this.found, withReadout(this.area, this.line));
		this.searchFor(search.text);
	}

	matches(frame)
	{
		const wanted = this.search.text.toLowerCase();

		return wanted && frame.parent && frame.name.toLowerCase().includes(wanted);
	}

	searchFor(text)
	{
		this.search.text = text;
		this.hits = matchesFrom(this.root, frame => this.matches(frame))
			.sort((a, b) => b.width - a.width);
		this.draw();
	}

	/* The only way to a frame that is too narrow to be drawn. */
	zoomToNextMatch()
	{
		if (!this.hits.length)
			return;
		this.zoom(this.hits[(this.hits.indexOf(this.zoomed) + 1) % this.hits.length]);
		this.area.scrollTop = (this.zoomed.depth - 3) * FRAME_HEIGHT;
	}

	describe([before, after], whole = this.root)
	{
		const format = value => formatValue(value, this.unit);

		if (!this.sides)
			return `${format(after)}, ${formatShare(after, whole.width)} of ${whole.name}`;
		return `${this.sides[0]} ${format(before)}, ${this.sides[1]} ${format(after)}: ` +
			formatDelta(after - before, this.unit);
	}

	describeSearch()
	{
		const { hits, zoomed } = this, place = hits.indexOf(zoomed);
		const isInMatch = frame => frame && (this.matches(frame) || isInMatch(frame.parent));
		const inZoom = isInMatch(zoomed) ? [zoomed] :
			matchesFrom(zoomed, frame => this.matches(frame));
		const all = this.describe(weightsOf(hits));

		if (!hits.length)
			return "No frame has that in its name.";
		return (zoomed === this.root ? `Found: ${all}. ` :
			`Found in this zoom: ${this.describe(weightsOf(inZoom), zoomed)}. ` +
			`Without the zoom: ${all}. `) +
			(place < 0 ? `Enter zooms to the widest of ${plural(hits.length, "place")}.` :
				`This is place ${place + 1} of ${hits.length}; Enter goes on.`);
	}

	addBox(frame, left, width)
	{
		const growth = this.sides ? growthOf(frame) : 0;
		const sign = Math.abs(growth) < 0.1 ? "" : growth > 0 ? "\u25b2 " : "\u25bc ";

		this.boxes.set(frame, html("div", {
			class: [frame.origin, growth <= -0.1 && "shrank",
				frame.depth < this.zoomed.depth && "outer",
				this.matches(frame) && "match"].filter(Boolean).join(" "),
			style: `left: ${100 * left}%; width: ${100 * width}%;` +
				`top: ${frame.depth * FRAME_HEIGHT}px;` +
				(this.sides ? `background-color: ${growthColour(growth)}` : ""),
			click: () => this.zoom(frame),
			pointermove: () => this.choose(frame),
		}, width > 0.02 && sign + frame.name));
	}

	addBoxes(frame, left)
	{
		const width = frame.width / this.zoomed.width;

		if (!(width >= 0.001))
			return;
		this.addBox(frame, left, width);
		for (const child of frame.children) {
			this.addBoxes(child, left);
			left += child.width / this.zoomed.width;
		}
	}

	draw()
	{
		this.boxes.clear();
		for (let frame = this.zoomed.parent; frame; frame = frame.parent)
			this.addBox(frame, 0, 1);
		this.addBoxes(this.zoomed, 0);
		fill(this.area, [...this.boxes.values()]);
		this.area.style.height = 2 + FRAME_HEIGHT * [...this.boxes.keys()]
			.reduce((rows, frame) => Math.max(rows, frame.depth + 1), 0) + "px";
		this.found.textContent = this.search.text && this.describeSearch();
		this.choose(this.boxes.has(this.current) ? this.current : this.zoomed);
	}

	zoom(frame)
	{
		this.zoomed = this.current = frame;
		this.draw();
	}

	choose(frame)
	{
		for (const one of [this.current, frame])
			if (this.boxes.has(one))
				this.boxes.get(one).classList.toggle("current", one === frame);
		this.current = frame;
		this.line.textContent = `${frame.name}: ${this.describe(frame.weights)}`;
	}

	onKey(event)
	{
		const { current } = this, shown = [...this.boxes.keys()];
		const row = shown.filter(frame => frame.depth === current.depth);
		const targets = {
			ArrowUp: current.parent,
			ArrowDown: current.children.find(child => this.boxes.has(child)),
			ArrowLeft: row[row.indexOf(current) - 1],
			ArrowRight: row[row.indexOf(current) + 1],
		};

		if (event.key === "Enter" || event.key === "Escape")
			this.zoom(event.key === "Enter" ? current : this.root);
		else if (event.key in targets)
			this.choose(targets[event.key] || current);
		else
			return;
		event.preventDefault();
		if (this.boxes.has(this.current))
			this.boxes.get(this.current).scrollIntoView({ block: "nearest" });
	}
}

function growthLegend(sides, perSecond)
{
	const swatch = (growth, style) => html("i", {
		class: style, style: `background-color: ${growthColour(growth)}`,
	});

	return html("div", { class: "legend" },
		html("span", {}, swatch(1, ""), `\u25b2 more in ${sides[1]}`),
		html("span", {}, swatch(-1, "shrank"), `\u25bc less in ${sides[1]}`),
		html("span", {}, "A frame is as wide as both sides together. Figures are " +
			`means per ${perSecond ? "second" : "run"}, and are not tested against noise.`));
}

function flameGraphs(flames, sides, perSecond)
{
	if (!flames)
		return faint("There are none. Record with --stacks or --profile.");
	if (!flames.trees.length)
		return faint("No stack was taken. Record for longer, or lower the MIN of --stacks.");
	const count = sum(Object.values(flames.ends)), search = { text: "" };

	for (const tree of flames.trees)
		leaveOut(tree.frames.length, tree.all_frames, `${tree.kind} frame`);
	return [
		faint(`${formatShare(flames.ends.complete, count)} of ${plural(count, "stack")} ` +
			"are complete; the others start with the reason. [k] marks the kernel. " +
			"Click a frame to zoom in, or use the arrow keys, Enter and Escape."),
		chooser("Weighted by", Object.entries(STACK_KINDS).flatMap(([kind, title]) =>
			flames.trees.filter(tree => tree.kind === kind)
				.map(tree => [title, () => new FlameGraph(tree, sides, search).element]))),
		sides && growthLegend(sides, perSecond),
	];
}
