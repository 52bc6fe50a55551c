/** What pi loads. pi lists an extension by its file's name, and the root would bring the testing kit along. */

export { default } from "./hosts/pi/index.js";
