import { matching, REMOTE_SPACING, storeKind } from "./store-kind.ts";

/** People copy the address from the console, with `s3://` before it and a slash after it. */
const PLACE =
  /^(?:s3:\/\/)?[A-Za-z0-9][\w.-]{1,61}[A-Za-z0-9](?:\/(?!\.\.?(?:\/|$))[\w.=+@-]{1,100}){0,10}\/?$/;
const FIX =
  "Give `bucket` or `bucket/prefix`, in letters, digits and `._-=+@`. Another server is set with AWS_ENDPOINT_URL on the runner.";

export const s3 = storeKind({
  location: matching(PLACE, FIX).describe("A bucket on S3 or a compatible server, as `bucket/prefix`."),
  options: {},
  remoteName: "S3",
  complete: (place) => ({ s3: place.replace(/^s3:\/\/|\/$/g, "") }),
  traits: (store) => ({
    description: `the S3 bucket ${store.s3}`,
    secrets: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    uploadSpacing: REMOTE_SPACING,
  }),
});
