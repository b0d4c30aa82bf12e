import type { ComponentType, VNode } from "preact";
import { type Page, param } from "./address.js";
import { Header, type Section } from "./header.js";
import { ImportScreen } from "./items/import.js";
import { ItemScreen } from "./items/item.js";
import { ItemsScreen } from "./items/items.js";
import { Live } from "./live/live.js";
import { HoldScreen } from "./orders/hold.js";
import { OrderScreen } from "./orders/order.js";
import { SearchScreen } from "./orders/search.js";
import { SalesScreen } from "./sales/sales.js";
import { may, type Rights, session, sessionFailure, startSession, token } from "./session.js";
import { NeedsToken } from "./sign-in.js";
import { Notices } from "./ui/notices.js";
import { Screen } from "./ui/screen.js";
import { Empty, Failed, Loading } from "./ui/states.js";

interface Route {
  section: Section;
  needs: keyof Rights;
  view: ComponentType;
}

const ROUTES = new Map<Page | "", Route>([
  ["", { section: "Live", needs: "watch", view: Live }],
  ["items", { section: "Items", needs: "browse", view: ItemsScreen }],
  ["item", { section: "Items", needs: "browse", view: ItemScreen }],
  ["import", { section: "Items", needs: "manage", view: ImportScreen }],
  ["orders", { section: "Orders", needs: "browse", view: SearchScreen }],
  ["holds", { section: "Orders", needs: "browse", view: SearchScreen }],
  ["order", { section: "Orders", needs: "browse", view: OrderScreen }],
  ["hold", { section: "Orders", needs: "browse", view: HoldScreen }],
  ["sales", { section: "Sales", needs: "readBooks", view: SalesScreen }],
]);

export function App(): VNode {
  const route = ROUTES.get(param("page") as Page);
  return (
    <>
      <Header section={route?.section} />
      {/* With another token every screen starts again, so nothing stays that the new one may not see. */}
      <main key={token.value}>
        <Content route={route} />
      </main>
      <Notices />
    </>
  );
}

function Content({ route }: { route: Route | undefined }): VNode {
  if (!session.value) {
    const error = sessionFailure.value;
    return <Screen title="Connecting">{error ? <Failed error={error} retry={startSession} /> : <Loading />}</Screen>;
  }
  if (!route) {
    return (
      <Screen title="Not found">
        <Empty>The console has no such screen. Choose one above.</Empty>
      </Screen>
    );
  }
  return may.value[route.needs] ? <route.view /> : <NeedsToken title={route.section} right={route.needs} />;
}
