// Draws the page's list of places. Leaflet reads strings as HTML, so outside text is handed over as elements.
const box = document.getElementById("map");
const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });
box.hidden = false;

const map = L.map(box);
map.attributionControl.setPrefix(false);
const attribution = element("span", box.dataset.attribution).innerHTML;
L.tileLayer(box.dataset.tiles, { attribution, maxZoom: 18 }).addTo(map);

const points = [...document.querySelectorAll(".places li")].map((item, index) => {
  const point = [Number(item.dataset.lat), Number(item.dataset.lon)];
  const title = item.querySelector("strong").textContent;
  const icon = L.divIcon({ className: "pin", html: element("span", index + 1), iconSize: [34, 34] });
  L.marker(point, { icon, title }).bindPopup(element("strong", title)).addTo(map);
  return point;
});
map.fitBounds(points, { padding: [40, 40], maxZoom: 12 });
