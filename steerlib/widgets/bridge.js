// Enhances one panel of standard widgets. Its elements are replaced on every update, so all
// listeners are delegated, and the start of a CSS animation reports that an element was inserted.

function getWordElements(pane) {
  return [...pane.querySelectorAll("[data-offset]")];
}

// Unlike scrollIntoView, this leaves the page's own scroll position alone.
function scrollPaneTo(pane, element) {
  const outer = pane.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

// While the user types, a pane follows the caret.
function findScrollTarget(root, pane) {
  const textarea = root.querySelector(".steerlib-text textarea");
  if (!textarea?.matches(":focus")) return pane.querySelector(".steerlib-scroll-target");
  const offset = [...textarea.value.slice(0, textarea.selectionStart)].length;
  return getWordElements(pane).findLast((word) => word.dataset.offset <= offset);
}

function getPaneText(root, name) {
  return JSON.parse(root.querySelector(`.steerlib-${name} [data-text]`).dataset.text);
}

// A busy kernel cannot mark the view as out of date, so the page does.
function updateStaleMark(root) {
  const textarea = root.querySelector(".steerlib-text textarea");
  if (!textarea || !root.querySelector(".steerlib-scores [data-text]")) return;
  const scoredText = getPaneText(root, "scores").replace(/\r\n?/g, "\n");
  root.toggleAttribute("data-unscored", textarea.value !== scoredText);
}

function addAccessibleNames(root) {
  for (const handle of root.querySelectorAll(".noUi-handle, .ui-slider-handle")) {
    handle.ariaLabel = handle.closest(".widget-slider").querySelector("label").textContent;
  }
  root.querySelectorAll(".steerlib-play button").forEach((button, index) => {
    button.title = button.ariaLabel = ["Play or pause", "Stop", "Repeat"][index];
  });
  for (const pane of root.querySelectorAll(".steerlib-pane")) pane.tabIndex = 0;
}

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false; // the frame lacks permission; the kernel then shows the text for selection
  }
}

function initialize({ model }) {
  const controller = new AbortController();
  let pollTimer = null;
  let expectsDownload = false;

  function addListener(type, handler) {
    const listener = (event) => {
      const root = event.target.closest?.(`.${model.get("root_class")}`);
      if (root) handler(event, root);
    };
    window.addEventListener(type, listener, { capture: true, signal: controller.signal });
  }

  function selectWord(word) {
    if (word) model.send({ type: "select", offset: Number(word.dataset.offset) });
  }

  addListener("click", async ({ target }, root) => {
    if (target.closest(".steerlib-download")) {
      expectsDownload = true;
    } else if (target.closest(".steerlib-copy")) {
      model.send({ type: "copy", succeeded: await copyText(getPaneText(root, "edited")) });
    } else if (getSelection().isCollapsed && !target.closest(".steerlib-stale")) {
      selectWord(target.closest("[data-offset]"));
    }
  });

  addListener("keydown", (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || !event.target.matches(".steerlib-scores")) return;
    event.preventDefault();
    event.stopPropagation();
    const words = getWordElements(event.target);
    selectWord(words[words.findIndex((word) => word.matches(".steerlib-selected")) + direction]);
  });

  addListener("input", (_, root) => updateStaleMark(root));

  addListener("animationstart", ({ target, animationName }, root) => {
    if (animationName !== "steerlib-inserted") return;
    const pane = target.closest(".steerlib-pane");
    if (pane) {
      const element = findScrollTarget(root, pane);
      if (element) scrollPaneTo(pane, element);
      updateStaleMark(root);
    } else if (target.matches("a[download]") && expectsDownload) {
      expectsDownload = false;
      target.click();
    }
    addAccessibleNames(root);
  });

  // The kernel requests each poll, so at most one is in flight and none is sent while it is idle.
  model.on("msg:custom", ({ poll_delay_ms }) => {
    clearTimeout(pollTimer);
    pollTimer = setTimeout(() => model.send({ type: "poll" }), poll_delay_ms);
  });
  model.send({ type: "poll" });
  return () => controller.abort();
}

export default { initialize, render() {} };
