// The script of a bundle's replay.html. Whatever comes from the game reaches the
// page through make(), and so as text.
"use strict";

/**
 * @typedef {object} Game
 * @property {string} scenario
 * @property {string} summary
 * @property {string} seed
 * @property {Record<string, unknown>} [settings]
 * @property {Record<string, unknown>} scorecard
 * @property {string} metricName
 * @property {number} metric
 * @property {number} events
 * @property {{seat: string, kind: string, name: string}[]} seats
 * @property {{seat: string, role?: string, won: boolean, value: number}[]} [standings]
 * @property {Record<string, Tally>} [seatUsage]
 *
 * @typedef {object} Tally
 * @property {number} decisions
 * @property {number} rejections
 * @property {number} fallback_moves
 * @property {number} input_tokens
 * @property {number} output_tokens
 * @property {number} cache_read_tokens
 * @property {number} cache_write_tokens
 * @property {number | null} cost_usd
 */
/** @typedef {{name: string, lines: Record<string, number> | null}} Chart */
/** @typedef {{name: string, head?: string[], rows: string[][] | null}} Table */
/** @typedef {{label: string, events: number, charts?: Chart[], tables?: Table[]}} Moment */
/** @typedef {{kind: string, agent_id?: string, payload: Record<string, unknown> | null, ts_ms: number}} GameEvent */
/** @typedef {Node | string} Content */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} name */
const data = (name) => byId(name + "-data").textContent ?? "";

/** @type {Game} */
const game = JSON.parse(data("game"));
/** @type {Moment[]} */
const moments = JSON.parse(data("moments"));
/** Each is parsed only when it is shown. */
const eventLines = data("events").split("\n");
const seats = game.seats.map((seat) => seat.seat);
const last = moments.length - 1;

// Text

/**
 * Spells out the characters that would hide or reorder what is near them.
 * @param {string} text
 */
const tamed = (text) =>
  text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (c) => `[U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}]`);

/**
 * @param {string} kind A tag and its classes, as in "td.number".
 * @param {...Content} contents
 */
function make(kind, ...contents) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const content of contents) element.append(typeof content === "string" ? tamed(content) : content);
  return element;
}

/** @param {string} name */
const words = (name) => name.replaceAll("_", " ");
const integer = new Intl.NumberFormat("en");
const decimal = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const small = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/**
 * @param {unknown} value
 * @returns {string}
 */
function spelt(value) {
  if (typeof value === "number") return (Number.isInteger(value) ? integer : Math.abs(value) < 1 ? small : decimal).format(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  /** @param {unknown} inner */
  const nested = (inner) => (inner && typeof inner === "object" ? `(${spelt(inner)})` : spelt(inner));
  const parts = Array.isArray(value) ? value.map(nested) : Object.entries(value ?? {}).map(([key, inner]) => `${words(key)} ${nested(inner)}`);
  return parts.join(", ") || "none";
}

/**
 * Returns a disclosure, which is filled when it is first opened.
 * @param {Content} summary
 * @param {() => Content} fill
 */
function folded(summary, fill) {
  const details = make("details", make("summary", summary));
  details.addEventListener("toggle", () => details.append(make("div", fill())), { once: true });
  return details;
}

/** @param {[string, unknown][]} entries */
const fields = (entries) =>
  entries.map(([key, value]) => {
    const name = make("span.key", words(key.replace(/_id$/, "")) + " ");
    const text = spelt(value);
    return make("span.field", text.length > 300 ? folded(name, () => text) : make("span", name, make("bdi", text)));
  });

/**
 * Gives a seat its colour throughout the page, and anything else one by its place.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {string} name
 */
function coloured(element, name, place = -1) {
  const n = seats.includes(name) ? seats.indexOf(name) : place + (seats.length > 1 ? seats.length : 0);
  if (seats.includes(name) || place >= 0) element.style.setProperty("--colour", `var(--c${n % 10})`);
  return element;
}

/** @param {string} name */
const seatName = (name, place = -1) => coloured(make("bdi.seat", name), name, place);

// Tables

/**
 * Returns a table whose columns of figures are set to the right.
 * @param {string[]} head
 * @param {Content[][]} rows
 */
function table(head, rows) {
  const figure = /^[-+−]?\$?[-+]?[\d,.]+%?$|^[-–—]?$|^unknown$/;
  const textOf = (/** @type {Content} */ cell) => (typeof cell === "string" ? cell : (cell.textContent ?? ""));
  const align = head.map((_, i) => (i > 0 && rows.every((row) => figure.test(textOf(row[i] ?? ""))) ? ".number" : ""));
  const line = (/** @type {string} */ tag, /** @type {Content[]} */ row) => make("tr", ...row.map((cell, i) => make(tag + (align[i] ?? "") + (textOf(cell).length < 8 ? ".short" : ""), cell)));
  return make("div.scroll", make("table", make("thead", line("th", head)), make("tbody", ...rows.map((row) => line("td", row)))));
}

/**
 * @param {string[][]} rows
 * @param {string[][]} before The board a moment ago. Marks that are new since then stand out.
 */
function board(rows, before) {
  const marks = rows.flat().every((cell) => cell.length <= 3);
  const lines = rows.map((row, y) =>
    make("tr", ...row.map((cell, x) => coloured(make(marks && cell && cell !== before[y]?.[x] ? "td.changed" : "td", marks ? cell : words(cell)), cell))));
  return make("div.scroll", make(marks ? "table.board.marks" : "table.board", ...lines));
}

/** @param {number} at */
function showTables(at) {
  byId("tables").replaceChildren(...(moments[at].tables ?? []).map(({ name, head, rows }) => {
    const before = moments[at - 1]?.tables?.find((other) => other.name === name)?.rows;
    let body = make("p.quiet", "Nothing.");
    if (rows?.length) {
      body = head ? table(head, rows.map((row) => row.map((cell, i) => (i === 0 && seats.includes(cell) ? seatName(cell) : cell)))) : board(rows, before ?? []);
    }
    return make("section.card", make("h2", name), body);
  }));
}

// The game as a whole

function showResult() {
  /** @param {string} kind @param {string} name @param {unknown} value */
  const figure = (kind, name, value) => make(kind, make("dt", words(name)), make("dd", spelt(value)));
  // Of a long scorecard, the words and the largest figures say the most.
  const weight = (/** @type {[string, unknown]} */ [, value]) => (typeof value === "string" ? Number.MAX_VALUE : Math.abs(Number(value)));
  const figures = Object.entries(game.scorecard).filter(
    ([key, value]) => typeof value !== "object" && value !== game.scenario && ![game.metricName, "sim_id", "seed"].includes(key) && spelt(value).length <= 40);
  const main = figures.length > 9 ? figures.sort((a, b) => weight(b) - weight(a)).slice(0, 9) : figures;
  byId("result").append(
    make("dl.figures", figure("div.metric", game.metricName.replace(/.*\./, ""), game.metric), ...main.map(([key, value]) => figure("div", key, value))),
    folded("The whole scorecard", () => make("pre", JSON.stringify(game.scorecard, null, 2))));
}

function showPlayers() {
  const standings = [...(game.standings ?? [])].sort((a, b) => Number(b.won) - Number(a.won) || b.value - a.value);
  const place = (/** @type {string} */ seat) => standings.findIndex((standing) => standing.seat === seat);
  const roles = standings.some((standing) => standing.role);
  const rows = [...game.seats].sort((a, b) => place(a.seat) - place(b.seat)).map(({ seat, kind, name }) => {
    const standing = standings[place(seat)];
    return [
      make("span", seatName(seat), standing?.won && seats.length > 1 ? make("span.badge.won", "won") : ""),
      make("span", make("bdi.name", name), " ", make("span.badge", kind)),
      ...(roles ? [words(standing?.role ?? "")] : []),
      standing ? spelt(standing.value) : "",
    ];
  });
  byId("players").append(table(["Seat", "Played by", ...(roles ? ["Role"] : []), "Result"], rows));

  const slips = (/** @type {number} */ n) => make(n ? "span.bad" : "span", spelt(n));
  const usage = Object.entries(game.seatUsage ?? {}).map(([seat, used]) => [
    seatName(seat), spelt(used.decisions), slips(used.rejections), slips(used.fallback_moves),
    spelt(used.input_tokens + used.output_tokens + used.cache_read_tokens + used.cache_write_tokens),
    used.cost_usd === null ? "unknown" : "$" + used.cost_usd.toFixed(4),
  ]);
  byId("players").append(usage.length
    ? table(["Seat", "Decisions", "Rejections", "Fallback moves", "Tokens", "Cost"], usage)
    : make("p", make("small", "Only scripts played: no model, tokens or cost.")));
}

// Charts

/**
 * Returns round numbers, at even steps, that span low to high.
 * @param {number} low
 * @param {number} high
 * @param {boolean} whole Whether no step may be below one.
 */
function ticks(low, high, whole) {
  if (low === high) [low, high] = [Math.min(low, 0), Math.max(high, 0) || 1];
  const rough = Math.max((high - low) / 4, whole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((n) => n * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @param {string} tag @param {Record<string, string>} attributes */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * Draws a chart of the whole game, and returns what moves its cursor.
 * @param {string} name
 */
function drawChart(name) {
  const frames = moments.map((moment) => new Map(Object.entries(moment.charts?.find((chart) => chart.name === name)?.lines ?? {})));
  const all = frames.flatMap((frame) => [...frame.values()]);
  const levels = ticks(all.reduce((a, b) => Math.min(a, b), all[0] ?? 0), all.reduce((a, b) => Math.max(a, b), all[0] ?? 0), all.every(Number.isInteger));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const x = (/** @type {number} */ at) => ((1000 * at) / (last || 1)).toFixed(1);
  const y = (/** @type {number} */ value) => ((1000 * (high - value)) / (high - low)).toFixed(1);

  const plot = shape("svg", { viewBox: "0 0 1000 1000", preserveAspectRatio: "none", role: "img", "aria-label": name });
  const cursor = shape("path", { class: "cursor" });
  plot.append(shape("path", { class: "grid", d: levels.map((level) => `M0 ${y(level)}H1000`).join("") }), cursor);
  const lines = [...new Set(frames.flatMap((frame) => [...frame.keys()]))].map((line, place) => {
    /** @param {number} at */
    const point = (at) => {
      const value = frames[at].get(line);
      return value === undefined ? "" : `${x(at)} ${y(value)} `;
    };
    const dot = coloured(shape("path", { class: "dot" }), line, place);
    plot.append(coloured(shape("path", { d: "M" + frames.map((_, at) => point(at)).join("") }), line, place), dot);
    const reading = make("b");
    return { line, point, dot, reading, legend: make("span.field", seatName(line, place), " ", reading) };
  });

  /** @param {PointerEvent} event */
  const drag = (event) => {
    const box = plot.getBoundingClientRect();
    if (event.buttons === 1) seek(Math.round((last * (event.clientX - box.left)) / box.width));
  };
  plot.addEventListener("pointerdown", drag);
  plot.addEventListener("pointermove", drag);
  byId("charts").append(make("section.card", make("h2", name),
    make("div.chart",
      make("div.ticks", ...levels.map((level) => make("span", compact.format(level))).reverse()), plot,
      make("div.span", make("span", label(0)), make("span", label(last)))),
    make("p.fields", ...lines.map(({ legend }) => legend))));

  return (/** @type {number} */ at) => {
    cursor.setAttribute("d", `M${x(at)} 0V1000`);
    for (const { line, point, dot, reading } of lines) {
      dot.setAttribute("d", point(at) && `M${point(at)}h0`);
      reading.textContent = spelt(frames[at].get(line) ?? null);
    }
  };
}

// The timeline

/** The fields of an event that say who acted, those that are prose, and those that only programs want. */
const actorKeys = ["actor_id", "actor", "player_id", "player", "seat", "speaker", "voter", "from"];
const proseKeys = ["message", "text", "statement", "content", "body", "summary", "thought", "note", "instructions", "description", "reason"];
const clericalKeys = ["schema_version", "request_id", "metadata", "tool_calls"];

/** @param {GameEvent} event */
function actorOf({ agent_id, payload }) {
  return agent_id ?? actorKeys.map((key) => String(payload?.[key])).find((name) => seats.includes(name)) ?? "";
}

/** @param {GameEvent} event */
function kindOf(event) {
  return make(["action_rejected", "fallback_move"].includes(event.kind) ? "span.kind.bad" : "span.kind", words(event.kind));
}

/** @param {GameEvent} event */
function eventRow(event) {
  const entries = Object.entries(event.payload ?? {}).filter(([key, value]) => value !== null && value !== "" && !clericalKeys.includes(key));
  const who = actorOf(event);
  const prose = entries.filter(([key, value]) => proseKeys.includes(key) && typeof value === "string" && !/^[a-z]+(_[a-z]+)+$/.test(value));
  const rest = entries.filter((entry) => !prose.includes(entry) && !(actorKeys.includes(entry[0]) && entry[1] === who));
  return make("li", make("small", String(event.ts_ms)), make("div",
    kindOf(event), who && seatName(who),
    ...prose.map(([, text]) => coloured(make("blockquote", String(text)), who)),
    make("div.fields", ...fields(rest))));
}

/**
 * Adds rows to a list a page at a time, so that no moment is too large to show.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} row
 */
function paged(list, items, row) {
  const page = 200;
  list.append(...items.slice(0, page).map(row));
  if (items.length > page) {
    const more = make("li", make("button", `Show more (${spelt(items.length - page)} left)`));
    more.addEventListener("click", () => {
      more.remove();
      paged(list, items.slice(page), row);
    });
    list.append(more);
  }
  return list;
}

/**
 * Shows the events that led to a moment. A run of one kind and actor is folded,
 * unless it is talk.
 * @param {number} at
 */
function showTimeline(at) {
  /** @type {GameEvent[][]} */
  const runs = [];
  for (const line of eventLines.slice(moments[at - 1]?.events ?? 0, moments[at].events)) {
    /** @type {GameEvent} */
    const event = JSON.parse(line);
    const run = runs.at(-1);
    const talk = proseKeys.some((key) => event.payload?.[key]);
    if (run?.[0].kind === event.kind && actorOf(run[0]) === actorOf(event) && !talk) run.push(event);
    else runs.push([event]);
  }
  const list = byId("timeline");
  byId("since").textContent = tamed(at > 0 ? `What happened since ${label(at - 1)}` : "How it began");
  list.replaceChildren(runs.length ? "" : make("li.quiet", "Nothing has happened."));
  paged(list, runs.flatMap((run) => (run.length > 4 ? [run] : run.map((event) => [event]))), (run) => {
    if (run.length === 1) return eventRow(run[0]);
    const summary = make("span", kindOf(run[0]), actorOf(run[0]) && seatName(actorOf(run[0])), make("span.badge", `× ${run.length}`));
    return make("li", make("small", String(run[0].ts_ms)), folded(summary, () => paged(make("ol"), run, eventRow)));
  });
}

// The scrubber

const scrubber = /** @type {HTMLInputElement} */ (byId("scrubber"));
let now = -1;
let timer = 0;

/** @param {number} at */
function label(at) {
  return moments[at].label + (at === last && moments[at - 1]?.label === moments[at].label ? ", the end" : "");
}

/** @param {number} at */
function show(at) {
  at = Math.max(0, Math.min(last, at));
  if (at === now) return;
  now = at;
  scrubber.value = String(at);
  scrubber.setAttribute("aria-valuetext", label(at));
  byId("link").textContent = tamed(label(at));
  byId("link").setAttribute("href", `#moment=${at}`);
  byId("back").toggleAttribute("disabled", at === 0);
  byId("forward").toggleAttribute("disabled", at === last);
  for (const moveCursor of cursors) moveCursor(at);
  showTables(at);
  showTimeline(at);
}

/**
 * Pauses at a moment. The address follows a little later, since browsers limit
 * how often it may change.
 * @param {number} at
 */
function seek(at) {
  clearTimeout(timer);
  byId("play").textContent = "Play";
  show(at);
  timer = setTimeout(() => history.replaceState(null, "", `#moment=${now}`), 200);
}

/** Plays a game of any length in a minute or less. */
function playOrPause() {
  if (byId("play").textContent === "Pause") return seek(now);
  const pace = Math.min(900, Math.max(100, 60000 / moments.length));
  const stride = Math.ceil((moments.length * pace) / 60001);
  /** @param {number} at */
  const advance = (at) => {
    if (at >= last) return seek(last);
    show(at);
    timer = setTimeout(advance, pace, at + stride);
  };
  clearTimeout(timer);
  byId("play").textContent = "Pause";
  advance(now === last ? 0 : now + 1);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const step = event.shiftKey ? 10 : 1;
  const to = new Map([["ArrowLeft", now - step], ["ArrowRight", now + step], ["Home", 0], ["End", last]]).get(event.key);
  const hasItsOwnSpace = event.target instanceof Element && event.target.matches("button, summary");
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (to !== undefined) seek(to);
  else if (event.key === " " && !hasItsOwnSpace) playOrPause();
  else return;
  event.preventDefault();
}

const linked = () => Number(/^#moment=(\d+)$/.exec(location.hash)?.[1] ?? last);

byId("title").textContent = words(game.scenario);
byId("summary").textContent = game.summary;
byId("setup").append(...fields([["seed", game.seed], ...Object.entries(game.settings ?? {}).filter(([, value]) => value !== ""), ["events", game.events]]));
showResult();
showPlayers();
const cursors = [...new Set(moments.flatMap((moment) => moment.charts?.map((chart) => chart.name) ?? []))].map(drawChart);
scrubber.max = String(last);
show(linked());

scrubber.addEventListener("input", () => seek(scrubber.valueAsNumber));
byId("back").addEventListener("click", () => seek(now - 1));
byId("forward").addEventListener("click", () => seek(now + 1));
byId("play").addEventListener("click", playOrPause);
addEventListener("keydown", press);
addEventListener("hashchange", () => seek(linked()));
