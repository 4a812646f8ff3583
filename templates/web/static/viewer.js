// Every page works without this file. It adds live forms, single keys and the date slider.

const DAY = 86_400_000;
const TYPING_PAUSE = 70;
let isSending = false;
const all = (selector) => [...document.querySelectorAll(selector)];

// Fetch a page, or null if that failed or a later request took over.
async function load(url, signal) {
  try {
    const html = await (await fetch(url, { signal })).text();
    document.getElementById("offline").hidden = true;
    return new DOMParser().parseFromString(html, "text/html");
  } catch (error) {
    if (error.name !== "AbortError") document.getElementById("offline").hidden = false;
    return null;
  }
}

// The element itself stays, so that a screen reader announces a status that changes.
function fill(part, page) {
  const fresh = page.getElementById(part.id);
  const failure = part.matches("div") && page.getElementById("failure");
  part.replaceChildren(...(fresh ? fresh.childNodes : failure ? [failure] : []));
}

// A live form asks for the page that sending it would give, and takes the parts that change.
function enliven(form) {
  let pending, timer;
  async function update() {
    if (!form.checkValidity()) return;
    const url = new URL(form.action);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    pending?.abort();
    pending = new AbortController();
    const page = await load(url, pending.signal);
    if (!page) return;
    for (const part of all("[data-swap]")) fill(part, page);
    history.replaceState(null, "", url);
    document.querySelector(".choices [name=back]").value = url.pathname + url.search;
  }
  function soon(event) {
    if (event.isComposing) return; // Half-typed pinyin is not a query.
    clearTimeout(timer);
    timer = setTimeout(update, event.target.type === "range" ? 0 : TYPING_PAUSE);
  }
  form.addEventListener("input", soon);
  form.addEventListener("compositionend", soon);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    update();
  });
}

function couple(slider) {
  const field = document.getElementById(slider.getAttribute("aria-controls"));
  const first = Date.parse(slider.dataset.first);
  slider.addEventListener("input", () => (field.valueAsNumber = first + slider.value * DAY));
  field.addEventListener("input", () => {
    if (field.value) slider.value = (field.valueAsNumber - first) / DAY;
  });
  slider.form.addEventListener("input", () => slider.setAttribute("aria-valuetext", field.value));
}

function closeMenus(except) {
  for (const menu of all("details[open]:has(> .menu)")) {
    if (menu.contains(except)) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

function stepThroughRows(from, step) {
  const stops = all("input[type=search], #results .claim a");
  const next = stops.includes(from) && stops[stops.indexOf(from) + step];
  if (next) next.focus();
  return Boolean(next);
}

function pressShortcut(key) {
  const control = all("[data-key]").findLast((one) => one.dataset.key === key);
  if (!control) return false;
  if (control.matches("input")) control.select();
  else control.click();
  control.closest("details[open]")?.querySelector("input:not([type=hidden])")?.focus();
  return true;
}

function handleKey(event) {
  const { key, target } = event;
  if (event.isComposing || event.altKey) return false;
  if (event.ctrlKey || event.metaKey) {
    const sends = key === "Enter" && target.matches("textarea");
    if (sends) target.form.requestSubmit();
    return sends;
  }
  if (key === "Escape") return closeMenus(null);
  if (key === "ArrowDown") return stepThroughRows(target, 1);
  if (key === "ArrowUp") return stepThroughRows(target, -1);
  // A key that is held down, or pressed again before its answer, must not act twice.
  const isTyping = target.matches("input:not([type=range]), textarea, select");
  return !isTyping && !event.repeat && !isSending && pressShortcut(key);
}

document.addEventListener("keydown", (event) => handleKey(event) && event.preventDefault());
document.addEventListener("submit", (event) => (isSending = !event.defaultPrevented));
window.addEventListener("pageshow", () => (isSending = false));
document.addEventListener("click", (event) => closeMenus(event.target));
all("form[data-live]").forEach(enliven);
all("input[data-first]").forEach(couple);
for (const field of all(".tagging [name=tags], input[type=search]")) {
  field.setSelectionRange(field.value.length, field.value.length);
}
for (const part of all("[data-from]")) {
  load(part.dataset.from).then((page) => page && fill(part, page));
}

// The cookie has the token now, so it need not stay in the address bar, or in a screenshot.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);
