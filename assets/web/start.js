// Gradio runs this once the editor's HTML is on the page, as `element`.
/* global element */
import(new URL("inkfill/web/main.js", document.baseURI).href).catch((error) => {
  // @ts-expect-error: Gradio supplies `element`.
  element.querySelector("#activity").textContent = `The editor could not start. Reload the page. ${error.message}`;
});
