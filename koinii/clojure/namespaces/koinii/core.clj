(ns koinii.core
  "Reading a Python knowledge base, and whatever else is not a speech act."
  (:require [koinii.wire :as wire :refer [call]]))

(defn sentex
  "The sentex map of a handle, believed or not; nil once it has gone."
  [kb handle]
  (call kb "sentex" handle))

(defn match
  "The believed sentexes that fit a pattern: anywhere, or among what context sees."
  ([kb pattern] (call kb "match" pattern))
  ([kb pattern context] (call kb "match" pattern context)))

(defn ask
  "The distinct bindings, such as {?db Postgres}, for a pattern or an (and ...)."
  ([kb pattern] (call kb "ask" pattern))
  ([kb pattern context] (call kb "ask" pattern context)))

(defn contradictions
  "Each pair of default beliefs that clash, as {:kind :negation, :sides [sentex sentex]}."
  ([kb] (call kb "contradictions"))
  ([kb context] (call kb "contradictions" context)))

(defn run
  "Performs any operation of the command line, given as a map, and returns its JSON result as one:
  (run kb {:op :vote :agent 'Atlas :target claim :stance :for})"
  [kb operation]
  (call kb "run" operation))

(defmacro with-transaction
  "Makes the moves of body one commit, or none if it throws. Other threads wait meanwhile, so body
  must not wait for them."
  [kb & body]
  `(wire/transact ~kb (fn [] ~@body)))
