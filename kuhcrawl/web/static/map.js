// Draws the page's list of places. Leaflet reads strings as HTML, so outside text is handed over as elements.
const PIN_PIXELS = 44;
const MAX_ZOOM = 18;
const box = document.getElementById("map");
const words = box.dataset;
box.hidden = false;

const map = L.map(box, { zoomControl: false });
L.control.zoom({ zoomInTitle: words.zoomIn, zoomOutTitle: words.zoomOut }).addTo(map);
map.attributionControl.setPrefix(false);
L.tileLayer(words.tiles, { attribution: document.getElementById("credit").innerHTML, maxZoom: MAX_ZOOM }).addTo(map);
map.on("popupopen", ({ popup }) => {
  popup.getElement().querySelector(".leaflet-popup-close-button").setAttribute("aria-label", words.close);
});

const places = [...document.querySelectorAll(".places li")].map((item, index) => {
  return { item, number: index + 1, point: L.latLng(item.dataset.lat, item.dataset.lon) };
});

// The world is cut open at the widest gap between the places, which need not be at the date line.
const longitudes = places.map(({ point }) => point.lng).sort((a, b) => a - b);
const gaps = longitudes.map((longitude, index) => longitude - (longitudes[index - 1] ?? longitudes.at(-1) - 360));
const westernmost = longitudes[gaps.indexOf(Math.max(...gaps))];
for (const { point } of places) if (point.lng < westernmost) point.lng += 360;

const show = (some, maxZoom) => map.fitBounds(some.map(({ point }) => point), { padding: [40, 40], maxZoom });

function overlap(one, other, zoom) {
  const apart = map.project(one.point, zoom).subtract(map.project(other.point, zoom));
  return Math.max(Math.abs(apart.x), Math.abs(apart.y)) < PIN_PIXELS;
}

// Places whose pins would overlap share the pin of the first one.
function groups() {
  const found = [];
  for (const place of places) {
    const group = found.find(([first]) => overlap(first, place, map.getZoom()));
    if (group) group.push(place);
    else found.push([place]);
  }
  return found;
}

function pin(group) {
  const [first, ...others] = group;
  const popup = document.createElement("div");
  if (others.some(place => !overlap(first, place, MAX_ZOOM))) {
    const closer = Object.assign(document.createElement("button"), { className: "soft small", textContent: words.apart });
    closer.addEventListener("click", () => show(group, MAX_ZOOM));
    popup.append(closer);
  }
  popup.append(...group.map(({ item }) => item.querySelector(".label").cloneNode(true)));
  const html = `${first.number}${others.length ? `<small>+${others.length}</small>` : ""}`;
  const icon = L.divIcon({ className: "pin", html, iconSize: [PIN_PIXELS, PIN_PIXELS] });
  const title = group.map(({ item }) => item.querySelector("strong").textContent).join(", ");
  return L.marker(first.point, { icon, title }).bindPopup(popup, { maxHeight: 200, maxWidth: 220 });
}

const pins = L.layerGroup().addTo(map);
const draw = () => groups().map(pin).reduce((layer, marker) => layer.addLayer(marker), pins.clearLayers());
show(places, 12);
draw();
map.on("zoomend", draw);
