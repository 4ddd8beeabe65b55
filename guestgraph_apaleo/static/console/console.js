// Ticks the rows of a list, and sends a form once. Every page also works without it.
"use strict";

const DOUBLE_CLICK_MS = 2000;

function tickRows(form) {
  const rows = [...form.querySelectorAll(".action-select")];
  const page = form.querySelector("#action-toggle");
  const everyPage = form.elements.select_across;
  const show = () => {
    const ticked = rows.filter((row) => row.checked).length;
    page.checked = ticked > 0 && ticked === rows.length;
    if (everyPage && ticked < rows.length) everyPage.checked = false;
    const count = everyPage?.checked ? "All" : ticked;
    for (const button of form.querySelectorAll(".bulk button")) button.disabled = !count;
    const hint = rows.length ? "Tick rows to act on them" : "Nothing on this page is waiting";
    form.querySelector("output").value = count ? `${count} selected` : hint;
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

// It lets go by itself, since a download or a stopped request leaves the page where it is.
function sendOnce(event) {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.sentAt && event.timeStamp - form.sentAt < DOUBLE_CLICK_MS) event.preventDefault();
  else form.sentAt = event.timeStamp;
}

document.querySelectorAll("form:has(.bulk)").forEach(tickRows);
document.addEventListener("submit", sendOnce);
document.addEventListener("click", ({ target }) => {
  for (const filter of document.querySelectorAll(".filter[open]")) {
    filter.open = filter.contains(target);
  }
});
