/** A failure that is not the code's. Whatever no row matches is a bug. */
export interface Fault {
  readonly what: string;
  readonly pattern: RegExp;
  /** Another try would fail too, before this has passed. */
  readonly waitMinutes?: number;
}

const OUT_OF_MEMORY = "too little memory";
const KILLED_WORKER = "a worker that the kernel killed";
/** Fewer cells at once may cure these. */
export const CROWDING: readonly string[] = [OUT_OF_MEMORY, KILLED_WORKER];

/** The patterns are tried on the first cause of a failure, and not on the whole log. */
export const FAULTS: readonly Fault[] = [
  {
    what: "a rate limit",
    pattern:
      /\b429\b.{0,30}(?:Too Many Requests|Client Error)|(?:HTTP Error|Error code|status(?: code)?):? 429\b|\bRateLimitError\b/i,
    waitMinutes: 10,
  },
  {
    what: "a server's failure",
    pattern:
      /\b5\d\d (?:Internal )?Server Error|Server error '5\d\d|(?:HTTP Error|Error code):? 5\d\d\b|\b50[234] (?:Bad Gateway|Service Unavailable|Gateway Time-?out)|couldn't connect to '?https:\/\/huggingface/i,
    waitMinutes: 2,
  },
  {
    what: OUT_OF_MEMORY,
    pattern:
      /out of (?:shared )?memory|OutOfMemoryError|\bMemoryError|can(?:not|'t) allocate memory|insufficient shared memory|CU(?:BLAS|DNN|SPARSE)_STATUS_ALLOC_FAILED|No available memory for the cache blocks|Free memory on device.{0,80}less than desired/i,
  },
  {
    what: KILLED_WORKER,
    pattern:
      /killed by signal: (?:Killed|Bus error)|exitcode ?: -9\b|Signal 9 \(SIGKILL\)|Signals\.SIGKILL|with signal SIGKILL|return code = -9\b/,
  },
  { what: "a full disk", pattern: /no space left on device|disk quota exceeded/i },
  {
    what: "a GPU or its driver",
    pattern:
      /uncorrectable ECC|fallen off the bus|driver on your system is too old|driver version is insufficient|device\(s\) is\/are busy or unavailable|devices are busy or unavailable|Error 802: system not yet initialized|was given a GPU that torch cannot use/i,
  },
  {
    what: "a collective",
    pattern:
      /\bNCCL\b.{0,60}(?:error|time ?out|timed out)|\bnccl\w+Error|DistBackendError|collective operation timeout|ProcessGroupNCCL.{0,80}watchdog/i,
  },
  { what: "Slurm", pattern: /^(?:srun|slurmstepd): error: /m },
  { what: "a port that is taken", pattern: /EADDRINUSE|address already in use/i },
];
