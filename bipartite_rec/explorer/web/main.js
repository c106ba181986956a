// Starts the page. explorer/page.py joins all the modules into one script, so no two may declare the same name.
import { contents } from "./catalog.js";
import { connect } from "./host.js";
import { camera, screenX, screenY } from "./map/camera.js";
import { startMap } from "./map/draw.js";
import { startGestures } from "./map/gestures.js";
import { startLegend } from "./map/legend.js";
import { startPanel } from "./panel/details.js";
import { startSearch } from "./panel/search.js";

startMap();
startGestures();
startLegend();
startPanel();
startSearch();
connect();

/** Where a node is, in pixels from the map's corner. */
function spotOf(/** @type {string} */ id) {
  const node = contents.ids.indexOf(id);
  return [screenX(node), screenY(node)];
}

// A canvas shows nothing to a program that drives the page, so this does.
Object.assign(window, { explorer: { camera, spotOf } });
