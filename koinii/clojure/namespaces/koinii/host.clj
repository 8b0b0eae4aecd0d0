(ns koinii.host
  "Running the code that a Python program hands over."
  (:require [koinii.wire :as wire])
  (:import [clojure.lang Compiler Compiler$CompilerException]
           [java.io StringReader]
           [java.util Random]
           [java.util.function Function]))

(defn run
  "Evaluates source in the namespace user, and returns its last value."
  [source path file-name kb arguments]
  (let [user (create-ns 'user)]
    (binding [*ns* user
              *command-line-args* (seq arguments)
              ;; Bound as clojure.main binds them, so that a script can set! them.
              *assert* *assert*
              *print-length* *print-length*
              *print-level* *print-level*
              *print-meta* *print-meta*
              *print-namespace-maps* *print-namespace-maps*
              *math-context* *math-context*]
      (refer-clojure)
      (when kb (intern user 'kb kb))
      (try
        (Compiler/load (StringReader. source) path file-name)
        (finally (flush) (.flush ^java.io.Writer *err*))))))

(defn find-function
  "The var that a qualified name spells, loading its namespace if need be."
  [text]
  (let [named (symbol text)]
    (when (qualified-symbol? named)
      (if (find-ns (symbol (namespace named)))
        (find-var named)
        (requiring-resolve named)))))

(defn- unboxed
  "JPype boxes each false anew, and to Clojure every false but Boolean/FALSE is true."
  [value]
  (if (boolean? value) (Boolean/valueOf (.booleanValue ^Boolean value)) value))

(defn call
  "Calls f. Its result is made whole here, so that what a lazy one throws is thrown here."
  [f & arguments]
  (try
    (wire/encode (apply f (map unboxed arguments)))
    (finally (flush))))

(defn player
  "One agent's turn in a simulation. What it has heard crosses only if its strategy reads it, so
  that a turn need not cost more as the run grows."
  [strategy fixed ^Function recall seed]
  (let [fixed (assoc fixed :memory (atom {}) :random (Random. (long seed)))]
    (fn [turn]
      (let [over (volatile! false)
            moves (fn [field]
                    (lazy-seq
                     (when @over
                       (throw (IllegalStateException.
                               (str ":" field " is from an earlier turn; keep it with vec."))))
                     (wire/decode (.apply recall field))))]
        (try
          (call strategy
                (merge fixed turn
                       {:news (moves "news") :heard (moves "heard") :said (moves "said")}))
          (finally (vreset! over true)))))))

(defn describe
  "[code, message, place] for an exception. The code is nil unless Koinii refused something."
  [^Throwable error]
  (let [chain (take-while some? (iterate ex-cause error))
        ^Throwable cause (last chain)
        loading (last (filter #(instance? Compiler$CompilerException %) chain))
        {:clojure.error/keys [source line]} (ex-data loading)
        refused? (:koinii/refusal (ex-data cause))
        kind (when-not (ex-data cause) (.getSimpleName (class cause)))]
    [(when refused? (:code (ex-data cause)))
     (str kind (when (and kind (ex-message cause)) ": ") (ex-message cause))
     (when (and source line) (str source ", line " (max line 1)))]))
