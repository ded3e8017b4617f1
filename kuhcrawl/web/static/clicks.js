// Tells the server that a search has led to a click, and at which rank. The link itself is neither changed nor delayed.
// `isFirst` is asked at each click on a result, since only the first one of a search counts.
export function reportClicks(container, isFirst) {
  function report({ target, button }) {
    const link = target.closest("[data-query] a[href^=http]"); // Our own links are relative.
    if (!link || button > 1 || !isFirst()) return;
    const { query, firstRank } = link.closest("[data-query]").dataset;
    const item = link.closest("li"); // The quoted answer is in none, and counts as the first result.
    const rank = Number(firstRank) + (item ? [...item.parentNode.children].indexOf(item) : 0);
    const address = new URL(`/api/click?${new URLSearchParams({ q: query, rank })}`, import.meta.url);
    fetch(address, { method: "POST", keepalive: true }).catch(() => {});
  }
  container.addEventListener("click", report);
  container.addEventListener("auxclick", report);
}
