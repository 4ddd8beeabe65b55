// Keeps a page up to date. It changes only the nodes that differ, so a selection, the keyboard's
// place and a table's scroll position stay, and nothing has to hold an update back.
"use strict";

const EVERY_MS = 5000;
const PATIENCE_MS = 20000;

// A link or button is never turned into another one under the operator's hand.
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const action = node.matches("button") ? node.value : node.getAttribute("href");
  return [node.nodeName, node.id, node.classList[0], action].join();
}

function patch(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  let next = old.firstChild;
  const dropUpTo = (end) => {
    while (next !== end) {
      const dropped = next;
      next = next.nextSibling;
      dropped.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    let same = next;
    while (same && identity(same) !== identity(child)) {
      same = child instanceof Element ? same.nextSibling : null;
    }
    if (same) {
      dropUpTo(same);
      patch(same, child);
      next = same.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
  dropUpTo(null);
}

async function update(parts) {
  const answer = await fetch(location.href, {
    headers: { "X-Page-Update": "1" },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  // A proxy's 404 may pass. The console's own means that the row, or the right to it, is gone.
  const isRefused = [403, 404].includes(answer.status) && page.querySelector(".brand");
  if (answer.redirected || isRefused) {
    location.assign(answer.url);
    return;
  }
  const fresh = page.querySelectorAll("[data-live]");
  if (fresh.length !== parts.length) throw new Error(`The page answered ${answer.status}`);
  const focused = document.activeElement;
  parts.forEach((part, index) => patch(part, fresh[index]));
  if (!focused.isConnected) {
    // Its card has moved to another place.
    const again = [...document.querySelectorAll("[data-live] :is(a, button)")];
    again.find((one) => identity(one) === identity(focused))?.focus({ preventScroll: true });
  }
}

function keepFresh(parts) {
  setTimeout(async () => {
    if (!document.hidden) {
      document.getElementById("stale").hidden = await update(parts).then(() => true, () => false);
    }
    keepFresh(parts);
  }, EVERY_MS);
}

const liveParts = document.querySelectorAll("[data-live]");
if (liveParts.length) keepFresh(liveParts);
