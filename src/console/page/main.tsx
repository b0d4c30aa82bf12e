import { render } from "preact";
import { App } from "./app.js";
import { keepFocus } from "./focus.js";
import { startSession } from "./session.js";

const root = document.getElementById("app") as HTMLElement;

void startSession();
keepFocus(root);
render(<App />, root);
