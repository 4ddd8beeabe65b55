// Keeps a page up to date, and ticks the rows of a list. Every page also works without it.
"use strict";

const EVERY_MS = 5000;
const PATIENCE_MS = 20000;

// An update would take a selection, the keyboard's place or a half-made click away.
function inUse(part) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && part.contains(selection.anchorNode);
  return selected || part.querySelector(":focus-visible, :active") !== null;
}

async function update(part) {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (answer.redirected) {
    location.assign(answer.url);
    return;
  }
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  if (!fresh) throw new Error(`The page answered ${answer.status}`);
  if (!inUse(part)) part.replaceChildren(...fresh.childNodes);
}

function keepFresh(part) {
  const warning = document.getElementById("stale");
  setTimeout(async () => {
    if (!document.hidden) {
      warning.hidden = await update(part).then(() => true, () => false);
    }
    keepFresh(part);
  }, EVERY_MS);
}

function tickRows(form) {
  const rows = [...form.querySelectorAll(".action-select")];
  const page = form.querySelector("#action-toggle");
  const everyPage = form.elements.select_across;
  const show = () => {
    const ticked = rows.filter((row) => row.checked).length;
    page.checked = ticked > 0 && ticked === rows.length;
    if (everyPage && !page.checked) everyPage.checked = false;
    for (const button of form.querySelectorAll(".bulk button")) button.disabled = !ticked;
    const count = everyPage?.checked ? "All" : ticked;
    const hint = rows.length ? "Tick rows to act on them" : "Nothing on this page is waiting";
    form.querySelector("output").value = ticked ? `${count} selected` : hint;
  };
  form.addEventListener("change", ({ target }) => {
    if (target === page || target === everyPage) {
      for (const row of rows) row.checked = target.checked;
    }
    show();
  });
  addEventListener("pageshow", show);
  show();
}

document.querySelectorAll("[data-live]").forEach(keepFresh);
document.querySelectorAll("form:has(.bulk)").forEach(tickRows);
document.addEventListener("click", ({ target }) => {
  for (const filter of document.querySelectorAll(".filter[open]")) {
    filter.open = filter.contains(target);
  }
});
