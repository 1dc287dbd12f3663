// The table of recordings. Only the rows that are asked for are built, so that a large corpus opens at once.

const STEP = 100;
const byId = id => document.getElementById(id);
const rows = JSON.parse(byId("rows").textContent);
const order = { key: "", sign: 1 };
let chosen = rows, shown = 0, kind = "";

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addRow(row) {
  const line = add(byId("list"), "tr"), name = add(line, "td");
  add(name, row.link ? "a" : "span", { textContent: row.file, ...row.link && { href: row.link } });
  add(add(line, "td", { className: "text transcript" }), "div", { textContent: row.text, title: row.text });
  const faults = add(line, "td", { className: "text faults" });
  for (const [fault, text] of row.faults) {
    const own = add(faults, "div");
    add(own, "span", { className: "tag", textContent: fault });
    own.append(" ", text);
  }
  if (row.corrected || !row.faults.length) add(faults, "div", { className: "soft", textContent: row.corrected ? "corrected" : "none" });
  const picture = add(line, "td", { className: "wide" }).appendChild(byId("outline").content.firstChild.cloneNode(true));
  picture.firstChild.setAttribute("d", [...row.outline ?? ""].map((height, at) => `M${1.5 * at + 1} ${9.5 - height}v${2 * height + 1}`).join(""));
  for (const [value, decimals, className] of [[row.seconds, 1, "wide"], [row.snr, 0, "wide"], [row.confidence, 2, ""]])
    add(line, "td", { textContent: value?.toFixed(decimals) ?? "", className });
}

function showMore(count = STEP) {
  chosen.slice(shown, shown + count).forEach(addRow);
  shown = Math.min(shown + count, chosen.length);
  byId("count").textContent = `${shown.toLocaleString("en")} of ${chosen.length.toLocaleString("en")}`;
  byId("more").hidden = shown === chosen.length;
}

function refresh() {
  const wanted = byId("search").value.trim().toLowerCase(), { key, sign } = order;
  chosen = rows.filter(row => (!kind || row.faults.some(([own]) => own === kind)) && `${row.file} ${row.text}`.toLowerCase().includes(wanted));
  if (key) chosen.sort((a, b) => (a[key] === null) - (b[key] === null) || sign * ((a[key] > b[key]) - (a[key] < b[key])));
  else if (sign < 0) chosen.reverse();
  byId("list").replaceChildren();
  byId("files").parentNode.scrollTop = shown = 0;
  showMore();
}

byId("search").oninput = refresh;
byId("more").onclick = () => showMore();
byId("files").parentNode.onscroll = ({ target }) => target.scrollTop + 2 * target.clientHeight > target.scrollHeight && showMore();
for (const button of document.querySelectorAll("[data-kind]")) button.onclick = () => {
  kind = kind === button.dataset.kind ? "" : button.dataset.kind;
  for (const own of document.querySelectorAll("[data-kind]")) own.ariaPressed = own.dataset.kind === kind;
  refresh();
};
for (const button of document.querySelectorAll("[data-sort]")) button.onclick = () => {
  Object.assign(order, { sign: order.key === button.dataset.sort ? -order.sign : 1, key: button.dataset.sort });
  for (const heading of document.querySelectorAll("#files th")) heading.ariaSort = null;
  button.parentNode.ariaSort = order.sign > 0 ? "ascending" : "descending";
  refresh();
};

onkeydown = event => {
  if (event.key === "/" && event.target !== byId("search")) byId("search").focus();
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const links = [...byId("list").querySelectorAll("a")], at = links.indexOf(event.target);
    if (at < 0 && !(event.key === "ArrowDown" && (event.target === byId("search") || !scrollY))) return;
    links[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  } else return;
  event.preventDefault();
};

// A page's link back names its rank among the pages.
const last = rows.indexOf(rows.filter(row => row.link)[location.hash.slice(1) - 1]);
showMore(Math.max(last, 0) + STEP);
byId("list").children[last]?.querySelector("a").focus();
