export const CONTINUED_BELOW =
  "**This goes on in a comment of the App's, below:** a job's token lasts 24 hours.";
