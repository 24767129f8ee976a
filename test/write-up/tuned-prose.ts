// Invented results, and model-written, model-labelled sentences, on which the rules were tuned.

const row = (optimizer, schedule, top1, val_loss, minutes) => ({
  optimizer,
  schedule,
  top1,
  val_loss,
  minutes,
  n: 5000,
});

export const RESULTS = {
  runs: [
    row("adamw", "cosine", 0.7842, 0.871, 94),
    row("adamw", "linear", 0.7715, 0.913, 93),
    row("muon", "cosine", 0.8036, 0.794, 108),
    row("muon", "linear", 0.7921, 0.838, 107),
    row("sgd", "cosine", 0.7488, 1.022, 81),
    row("sgd", "linear", 0.7164, 1.157, 80),
  ],
  robustness: {
    adamw: { blur: 0.612, fog: 0.547, correct: 38, total: 60 },
    muon: { blur: 0.668, fog: 0.521, correct: 44, total: 60 },
  },
  sharpness_vs_top1: { pearson_r: -0.731, p_value: 0.098, n: 6 },
  muon_minus_adamw: { difference: 0.0194, ci: { lower: 0.0081, upper: 0.0307 }, p_value: 0.004 },
};

/** Each is a true sentence, and the same with one mistake. */
export const PAIRS = [
  ["With a cosine schedule, Muon tops out at 80.4% top1.", ["80.4", "84.0"]],
  [
    "SGD on the linear schedule never gets going: it ends the run at a top1 of just 0.716.",
    ["0.716", "0.749"],
  ],
  ["AdamW lands in between, with a val loss of 0.871 under cosine decay.", ["0.871", "0.794"]],
  ["Switching SGD from linear to cosine is worth 3.2 points of top1.", ["3.2", "5.2"]],
  ["Under cosine, Muon is ahead of AdamW on top1 by 1.9 points.", ["ahead of", "behind"]],
  ["Muon pays for it in wall-clock time (108 minutes against AdamW's 94, both with cosine).", ["108", "118"]],
  [
    "The linear schedule costs every optimizer something, and SGD the most (74.9% down to 71.6%).",
    ["71.6", "70.6"],
  ],
  ["On blurred images Muon holds 66.8%, while AdamW drops to 61.2%.", ["61.2", "62.1"]],
  [
    "Fog is the exception: there AdamW (54.7%) edges out Muon (52.1%).",
    ["AdamW (54.7%) edges out Muon", "Muon (54.7%) edges out AdamW"],
  ],
  ["Muon got 44 of 60 hard cases correct.", ["44", "46"]],
  ["AdamW was correct on 38/60 of them.", ["38/60", "38/50"]],
  [
    "Sharpness and top1 are negatively related (r = -0.73), though with n = 6 that is weak evidence.",
    ["-0.73", "-0.37"],
  ],
  ["The sharpness correlation has p = 0.098.", ["0.098", "0.009"]],
  ["The Muon minus AdamW difference is 1.9 points [0.8, 3.1].", ["3.1", "3.7"]],
  ["That difference between Muon and AdamW holds up (p < 0.01).", ["0.01", "0.001"]],
  [
    "Every top1 here is over the whole validation set (N = 5000), and Muon with linear gets 79.2%.",
    ["5000", "50000"],
  ],
  [
    "| Optimizer | Top1 (cosine) | Top1 (linear) |\n|---|---|---|\n| AdamW | 78.4 | 77.2 |\n| Muon | 80.4 | 79.2 |",
    ["78.4 | 77.2", "77.2 | 78.4"],
  ],
  [
    "| Opt. | Sched. | Loss |\n|---|---|---|\n| sgd | cosine | 1.02 |\n| sgd | linear | 1.16 |",
    ["1.16", "1.61"],
  ],
  ["Averaged over both schedules, AdamW's top1 comes to 77.8%.", ["77.8", "78.4"]],
  ["Muon's val loss is lower than SGD's under either schedule.", ["lower", "higher"]],
  [
    "If time is what matters, SGD with cosine finishes in 81 minutes and still clears 74% top1.",
    ["81", "71"],
  ],
  ["Cosine decay trims Muon's val loss by about 5% relative to linear.", ["5%", "15%"]],
  ["We had hoped for more from AdamW with linear decay, which stalled at 0.772 top1.", ["0.772", "0.792"]],
  [
    "Ranked by top1 under cosine: Muon 80.4, AdamW 78.4, SGD 74.9.",
    ["AdamW 78.4, SGD 74.9", "SGD 78.4, AdamW 74.9"],
  ],
  ["The gap between the best and the worst run is 8.7 points of top1.", ["8.7", "9.7"]],
  ["Muon with cosine takes 1.33× as many minutes as SGD with cosine.", ["1.33", "1.53"]],
  ["A previous run had put AdamW at 76.1%; this time, with cosine, its top1 is 78.4%.", ["78.4", "79.4"]],
  ["Relative to AdamW, Muon gains 5.6 points under blur and gives back 2.6 under fog.", ["5.6", "6.5"]],
  ["- **Muon, linear:** top1 0.792, val loss 0.838", ["0.838", "0.913"]],
  ["Even the weakest Muon run (79.2% top1) is above the strongest AdamW run (78.4%).", ["79.2", "79.8"]],
];
