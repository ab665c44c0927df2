/** The plugin's main module, as `package.json` names it. */
declare module "wasched-main" {
  const Main: new (given: object) => import("./plugin.ts").Plugin;
  export default Main;
}
