// The watcher tells `doctor` of its faults through Events, because a NetworkPolicy may keep its metrics out of reach.

/** The Events' reason. */
export const WATCHER_STATUS = "WatcherStatus";
/** A warning is repeated this often while it holds. */
export const REPEAT_STATUS_MS = 60_000;
