import { matching, REMOTE_SPACING, storeKind } from "./store-kind.ts";

const PROJECT = /^\w[\w.-]{0,127}\/\w[\w.-]{0,127}$/;
const FIX = "Give the project as `entity/project`. Another host is set with WANDB_BASE_URL on the runner.";

export const wandb = storeKind({
  location: matching(PROJECT, FIX).describe("A Weights & Biases project, as `entity/project`."),
  options: {},
  remoteName: "W&B",
  complete: (project) => ({ wandb: project }),
  traits: (store) => ({
    description: `the W&B project ${store.wandb}`,
    secrets: ["WANDB_API_KEY"],
    uploadSpacing: REMOTE_SPACING,
    runVariables(group) {
      const [entity = "", project = ""] = store.wandb.split("/");
      return { WANDB_ENTITY: entity, WANDB_PROJECT: project, WANDB_RUN_GROUP: group };
    },
  }),
});
