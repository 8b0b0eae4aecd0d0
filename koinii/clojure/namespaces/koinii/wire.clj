(ns koinii.wire
  "How values and calls cross between Clojure and Python. Scripts do not need it."
  (:require [clojure.edn :as edn])
  (:import [java.util.function Function]))

;; Python checks the exact limits. These only stop endless or enormous values early.
(def ^:private ^:const max-depth 101)
(def ^:private ^:const max-length 64000000)
(def ^:private ^:const max-members 2000000)
(def ^:private ^:const max-integer-bits 4000)

(defn decode [text]
  (edn/read-string text))

(defn- past! [limit]
  (throw (ex-info limit {::limit limit})))

(defn- write-string [^StringBuilder out ^String text]
  (.append out \")
  (dotimes [i (.length text)]
    (let [c (.charAt text i)
          code (int c)]
      (if (and (<= 32 code) (<= code 0xd7ff) (not (== code 34)) (not (== code 92)))
        (.append out c)
        (-> out (.append "\\u") (.append (.substring (Integer/toHexString (+ code 0x10000)) 1))))))
  (.append out \"))

(defn- write-tagged [^StringBuilder out ^String opening text]
  (.append out opening)
  (write-string out text)
  (.append out \}))

(defn- write-other [^StringBuilder out kind value]
  (.append out "{\"other\":[")
  (write-string out kind)
  (.append out \,)
  (write-string out (binding [*print-length* 5 *print-level* 2] (pr-str value)))
  (.append out "]}"))

(declare write)

(defn- write-members [^StringBuilder out ^String opening members ^long depth]
  (when (> depth max-depth) (past! "depth"))
  (.append out opening)
  (loop [members (seq members) n 0]
    (when members
      (when (or (> n max-members) (> (.length out) max-length)) (past! "length"))
      (when (pos? n) (.append out \,))
      (write out (first members) (inc depth))
      (recur (next members) (inc n))))
  (.append out "]}"))

(defn- write [^StringBuilder out value depth]
  (cond
    (symbol? value) (write-tagged out "{\"s\":" (str value))
    (string? value) (write-string out value)
    (int? value) (.append out (long value))
    (keyword? value) (write-tagged out "{\"k\":" (subs (str value) 1))
    (vector? value) (write-members out "{\"v\":[" value depth)
    (sequential? value) (write-members out "{\"l\":[" value depth)
    (map? value) (write-members out "{\"m\":[" (mapcat identity value) depth)
    (nil? value) (.append out "null")
    (boolean? value) (.append out (str value))
    (float? value) (.append out (str (double value)))
    (integer? value) (if (> (.bitLength (biginteger value)) max-integer-bits)
                       (past! "digits")
                       (.append out (str value)))
    (set? value) (write-other out "set" value)
    (char? value) (write-other out "character" value)
    (ratio? value) (write-other out "ratio" value)
    :else (write-other out (.getSimpleName ^Class (class value)) value)))

(defn encode
  "JSON in which symbols, keywords and collections are tagged. A name is a JSON string there, so
  that no symbol, however it was made, can pass for syntax."
  [value]
  (let [out (StringBuilder.)]
    (try
      (write out value 0)
      (.toString out)
      (catch clojure.lang.ExceptionInfo error
        (if-let [limit (::limit (ex-data error))]
          (str "{\"limit\":\"" limit "\"}")
          (throw error))))))

(deftype KnowledgeBase [^Function calls ^Function transactions description]
  Object
  (toString [_] description))

(defn knowledge-base [calls transactions description]
  (KnowledgeBase. calls transactions description))

(defn- refuse! [code message]
  (throw (ex-info message {:code code :type (keyword code) :koinii/refusal true})))

(defn- checked ^KnowledgeBase [kb]
  (if (instance? KnowledgeBase kb)
    kb
    (refuse! "bad-input" "The first argument is the knowledge base; a script has it as user/kb.")))

(defn- result
  "A reply is a value's EDN, or ! and then a refusal's code and message."
  [^String reply]
  (if (.startsWith reply "!")
    (apply refuse! (decode (subs reply 1)))
    (decode reply)))

(defn call [kb function & arguments]
  (let [^Function calls (.calls (checked kb))
        encoded (apply str (interpose "," (map encode arguments)))]
    (result (.apply calls (str function " [" encoded "]")))))

(defn transact [kb f]
  (let [^Function transactions (.transactions (checked kb))
        value (volatile! nil)]
    (result (.apply transactions (fn [] (vreset! value (f)) nil)))
    @value))
