import { render } from "preact";
import { App } from "./app.js";
import { startSession } from "./session.js";

void startSession();
render(<App />, document.getElementById("app") as HTMLElement);
