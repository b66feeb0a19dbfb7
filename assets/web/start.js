// Gradio runs this once the editor's HTML is on the page, as `element`.
import(new URL("inkfill/web/main.js", document.baseURI)).catch((error) => {
  element.querySelector("#activity").textContent = `The editor could not start. Reload the page. ${error.message}`;
});
