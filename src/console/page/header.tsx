import type { VNode } from "preact";
import type { Place } from "./address.js";
import { announce } from "./notice.js";
import { session, signOut } from "./session.js";
import { SignInForm } from "./sign-in.js";
import { Dialog, DialogButton } from "./ui/dialog.js";
import { Link } from "./ui/link.js";

export type Section = "Live" | "Items" | "Orders" | "Sales";

const SECTIONS: [Section, Place][] = [
  ["Live", {}],
  ["Items", { page: "items" }],
  ["Orders", { page: "orders" }],
  ["Sales", { page: "sales" }],
];
const ROLE_NAMES = { admin: "Admin", api: "API token", read: "Read only" };

export function Header({ section }: { section: Section | undefined }): VNode {
  return (
    <header class="top">
      <span class="brand">stocklock</span>
      <nav class="tabs" aria-label="Sections">
        {SECTIONS.map(([name, place]) => (
          <Link key={name} to={place} isCurrent={name === section}>
            {name}
          </Link>
        ))}
      </nav>
      {session.value && <Account />}
    </header>
  );
}

function Account(): VNode {
  const role = session.value?.role;
  function leave(): void {
    signOut();
    announce("You are signed out.");
  }
  return (
    <div class="account">
      {role && <span class="muted">{ROLE_NAMES[role]}</span>}
      {role ? (
        <button type="button" onClick={leave}>
          Sign out
        </button>
      ) : (
        <DialogButton label="Sign in">
          {(close) => (
            <Dialog title="Sign in" onClose={close}>
              <SignInForm onCancel={close} />
            </Dialog>
          )}
        </DialogButton>
      )}
    </div>
  );
}
