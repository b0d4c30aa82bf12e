import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { announce } from "./notice.js";
import { type Rights, signIn } from "./session.js";
import { TextField } from "./ui/fields.js";
import { Card, Screen } from "./ui/screen.js";
import { Problem } from "./ui/states.js";
import { useTask } from "./ui/use-task.js";

export function SignInForm({ onCancel }: { onCancel?(): void }): VNode {
  const typed = useSignal("");
  const task = useTask(async () => {
    await signIn(typed.value);
    announce("You are signed in.");
  });
  return (
    <form class="form" onSubmit={task.run}>
      <TextField label="Token" type="password" value={typed} hint="It is kept until you close this tab." required />
      <Problem error={task.error} />
      <div class="buttons end">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button type="submit" class="primary" aria-busy={task.isBusy}>
          Use this token
        </button>
      </div>
    </form>
  );
}

/** Which tokens give a right, to end a sentence with. */
export function tokensFor(right: keyof Rights): string {
  if (right === "manage") return "the admin token";
  if (right === "watch" || right === "readBooks") return "the admin token or the read token";
  return right === "sell" ? "the admin token or the API token" : "one of the shop's tokens";
}

export function NeedsToken({ title, right }: { title: string; right: keyof Rights }): VNode {
  return (
    <Screen title={title}>
      <div class="narrow">
        <Card title="Sign in to see this">
          <p>This screen needs {tokensFor(right)}.</p>
          <SignInForm />
        </Card>
      </div>
    </Screen>
  );
}
