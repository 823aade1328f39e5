/** HNSW, clustered and sparse indexes, and nearest-neighbour joins. */
package com.benostreamdb.spark.kinds.vector;
