import { reportClicks } from "./clicks.js";

// That a search has had its click is kept for the way back, and handed on to its next page.
const wasClicked = () => history.state?.clicked || location.hash === "#clicked";

reportClicks(document, () => {
  const isFirst = !wasClicked();
  history.replaceState({ clicked: true }, "");
  return isFirst;
});
document.querySelector("a[rel=next]")?.addEventListener("click", ({ currentTarget }) => {
  if (wasClicked()) currentTarget.hash = "clicked";
});
