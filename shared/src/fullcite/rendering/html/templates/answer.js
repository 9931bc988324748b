// Without this script the markers are still links to their highlights. It adds the cards.
for (const root of document.querySelectorAll(".fullcite:not([data-ready]):has(.fc-cards)")) {
  if (!root.showPopover) break;
  root.dataset.ready = "";
  const all = (selector) => [...root.querySelectorAll(selector)];
  const pane = root.querySelector(".fc-sources");
  const back = root.querySelector(".fc-back");
  const cards = new Map(all(".fc-card").map((card) => [card.id, card]));
  const cardOf = (marker) => cards.get(marker.getAttribute("aria-describedby"));
  const isBeside = () => pane && getComputedStyle(pane).position === "sticky";
  const MARGIN = 8;

  let open = null; // The marker whose card shows.
  let chosen = null; // The marker that was last followed to its source.
  let lit = [];
  let timer;

  const spansOf = (marker) => marker.dataset.spans?.split(" ").map((span) => span.split(":").map(Number)) ?? [];
  // A mark in the text is a piece of a quote. A spot on a PDF's page is a whole one, and comes first.
  const covers = ([, start, end], { dataset: mark }) =>
    mark.end ? start === +mark.start && end === +mark.end : start <= +mark.start && +mark.start < end;
  const marksOf = (marker) =>
    spansOf(marker).flatMap((span) => all(`[data-source="${span[0]}"] [data-start]`).filter((mark) => covers(span, mark)));

  function light(marker) {
    for (const element of lit) element.classList.remove("fc-lit", "fc-opposed");
    lit = marker ? [marker, ...all(`.fc-claim[data-claim="${marker.dataset.claim}"]`), ...marksOf(marker)] : [];
    const classes = marker && cardOf(marker).querySelector(".fc-against") ? ["fc-lit", "fc-opposed"] : ["fc-lit"];
    for (const element of lit) element.classList.add(...classes);
  }

  // Under the marker or else above its sentence, and clear of the sources.
  function place() {
    if (!open) return;
    const card = cardOf(open);
    const marker = open.getBoundingClientRect();
    const claim = root.querySelector(`.fc-claim[data-claim="${open.dataset.claim}"]`) ?? open;
    const top = Math.max(Math.min(claim.getBoundingClientRect().top, marker.top), marker.top - 90);
    const below = innerHeight - marker.bottom - 2 * MARGIN;
    const above = top - 2 * MARGIN;
    card.style.maxHeight = "";
    const isBelow = card.offsetHeight <= below || below >= above;
    card.style.maxHeight = `${isBelow ? below : above}px`;
    card.style.top = `${isBelow ? marker.bottom + MARGIN : top - MARGIN - card.offsetHeight}px`;
    const edge = isBeside() ? pane.getBoundingClientRect().left : document.documentElement.clientWidth;
    const left = Math.min(marker.left - card.offsetWidth / 3, edge - card.offsetWidth - MARGIN);
    card.style.left = `${Math.max(left, MARGIN)}px`;
    card.style.visibility = marker.bottom < 0 || marker.top > innerHeight ? "hidden" : "";
  }

  function show(marker) {
    clearTimeout(timer);
    if (marker === open) return;
    const previous = open;
    open = marker;
    if (previous) cardOf(previous).hidePopover();
    light(marker ?? chosen);
    if (!marker) return;
    // Beside its marker, the card's links come next in the tab order.
    if (marker.nextSibling !== cardOf(marker)) marker.after(cardOf(marker));
    cardOf(marker).showPopover();
    place();
  }

  function follow(marker) {
    const [mark] = marksOf(marker);
    if (!mark) return;
    chosen = marker;
    light(marker);
    if (isBeside()) {
      // Only the pane moves, so the reader keeps their place in the answer.
      const view = pane.getBoundingClientRect();
      const words = mark.getBoundingClientRect();
      const top = Math.max(view.top, 0);
      const height = Math.min(view.bottom, innerHeight) - top;
      pane.scrollTop += words.top - top - Math.max((height - words.height) / 2, 80);
    } else {
      show(null);
      mark.scrollIntoView({ block: "start" });
      back.hidden = false;
      back.focus({ preventScroll: true });
    }
  }

  function goTo(marker) {
    if (back) back.hidden = true;
    marker.scrollIntoView({ block: "nearest" });
    marker.focus({ preventScroll: true });
    show(marker);
  }

  // Repeated clicks step through all that match.
  const next = (markers) => markers[(markers.indexOf(chosen) + 1) % markers.length];

  root.addEventListener("click", (event) => {
    const hit = (selector) => event.target.closest(selector);
    const marker = hit(".fc-marker");
    if (marker) {
      event.preventDefault();
      show(marker);
      if (isBeside()) follow(marker);
    } else if (hit(".fc-show")) {
      follow(open);
    } else if (hit(".fc-back")) {
      goTo(chosen);
    } else if (hit("[data-kind]")) {
      chosen = next(all(`.fc-marker.fc-${hit("[data-kind]").dataset.kind}`));
      goTo(chosen);
      if (isBeside()) follow(chosen);
    } else if (hit(".fc-source [data-start]") && getSelection().isCollapsed) {
      const source = +hit(".fc-source").dataset.source;
      const quotes = (span) => span[0] === source && covers(span, event.target);
      chosen = next(all(".fc-marker").filter((other) => spansOf(other).some(quotes)));
      goTo(chosen);
    } else if (!hit(".fc-card")) {
      show(null);
    }
  });

  root.addEventListener("pointerover", ({ target, pointerType }) => {
    if (pointerType === "touch") return;
    clearTimeout(timer);
    const marker = target.closest(".fc-marker");
    // The delays leave time to cross other markers, or the gap, on the way to the card.
    if (marker) timer = setTimeout(show, open ? 90 : 0, marker);
    else if (!target.closest(".fc-card")) leave();
  });
  root.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || leave());
  function leave() {
    if (open && !open.parentNode.querySelector(":focus-visible")) timer = setTimeout(show, 250, null);
  }

  root.addEventListener("focusin", ({ target }) => {
    if (target.matches(".fc-marker:focus-visible")) show(target);
    else if (!target.closest(".fc-anchor")) show(null);
  });
  root.ownerDocument.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !open) return;
    if (cardOf(open).contains(document.activeElement)) open.focus();
    show(null);
  });
  addEventListener("scroll", ({ target }) => open && target !== cardOf(open) && place(), { capture: true, passive: true });
  addEventListener("resize", place);
  addEventListener("blur", () => show(null));
}
