package com.benostreamdb.spark.api;

import java.util.Optional;

/** What the engine asks of the process around it. It is found as a service. */
public interface EngineHost {
  /** The most bytes of native heap. */
  long memoryBudget();

  /** Empty for a location that is local, or belongs to {@link #filesAt}. */
  Optional<StoreSettings> objectStoreAt(String location);

  /** Empty for a location that the engine reaches by itself. */
  Optional<HostFiles> filesAt(String location);
}
