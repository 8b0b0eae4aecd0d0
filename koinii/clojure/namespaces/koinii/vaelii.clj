(ns koinii.vaelii
  "Calls into the user's own Vaelii. The Python package koinii.clojure.vaelii decides what to ask."
  (:require [clojure.java.io :as io]
            [clojure.walk :as walk]
            [koinii.wire :as wire]
            [vaelii.core :as v]))

(defn- locate
  "A var of whichever namespace this version of Vaelii has."
  [namespaces function]
  (let [present? #(some (fn [suffix] (io/resource (str (.replace (munge %) \. \/) suffix)))
                        [".clj" "__init.class"])]
    (requiring-resolve (symbol (or (first (filter present? namespaces)) (first namespaces))
                               function))))

(def ^:private layer
  "A var of Vaelii's own Koinii layer, which left vaelii.impl after version 0.11."
  (memoize (fn [module function]
             (locate [(str "vaelii.koinii." module) (str "vaelii.impl.koinii." module)] function))))

(defn- act [function & arguments]
  (apply (layer "speech-acts" function) arguments))

;; Opening

(defn with-vocabulary [kb]
  (when (zero? (v/count-in-context kb 'CxCore))
    ((locate ["vaelii.host.core-context" "vaelii.impl.core-context"] "load-into") kb))
  (when (zero? (v/count-in-context kb 'CxSpeechActs))
    (act "load-speech-acts" kb))
  kb)

;; A store in memory is named by a number. These keep clear of the small ones that programs use.
(def ^:private spaces (atom 70000000))

(defn open-in-memory []
  (with-vocabulary (v/open-kb {:space (swap! spaces inc)})))

(defn open-folder
  "Vaelii's conventions for names are off, since ours allow any script and snake_case."
  [folder]
  (v/open-kb {:backend :disk :dir folder :naming :off}))

(defn close-folder [kb]
  (v/close! kb)
  nil)

(defn discard-from-memory [kb]
  (v/clear! kb)
  nil)

;; Reading

(defn- outline
  "What a sentex says and where, less the handles, which differ from store to store."
  [{:keys [sentence context]}]
  [context (walk/postwalk #(if (v/sentex-handle? %) :handle %) sentence)])

(def ^:private vocabulary
  (delay (let [kb (open-in-memory)
               outlines (set (map #(outline (v/sentex kb %)) (v/handles kb)))]
           (discard-from-memory kb)
           outlines)))

(defn acts-on?
  "Whether Vaelii's engine gives a predicate a meaning."
  [predicate]
  (boolean (and (not= predicate 'comment)
                (or (:enforced (v/interpreted predicate))
                    ('#{equals sameAs rewriteOf different unknown thereExists exists} predicate)))))

(defn- as-written
  "A rule or exception in the form that stores it, with its author's variables."
  [kb sentex]
  (let [[head condition target] (:sentence sentex)
        rule (when (and (= head 'exceptWhen) (v/sentex-handle? target))
               (v/sentex kb (v/handle-id target)))]
    (cond
      rule (list 'exceptWhen (walk/postwalk-replace (:varmap rule {}) condition)
                 (as-written kb rule))
      (:defeasible sentex) (list 'set/defaultRule (v/readable-sentence sentex))
      :else (v/readable-sentence sentex))))

(defn- rule-kind
  "What makes a rule, or the rule of an exception, other than a forward one."
  [kb {[head _ target] :sentence :as sentex}]
  (cond
    (and (= head 'exceptWhen) (v/sentex-handle? target))
    (rule-kind kb (v/sentex kb (v/handle-id target)))

    (:assumption sentex) "an assumption rule"
    (:constraint sentex) "a constraint"
    :else ({:backward "a backward rule" :inert "an inert rule"} (:direction sentex))))

(def ^:private kept-provenance
  [:creator :created :adjudication :koinii/agent :koinii/confidence :koinii/valid-from
   :koinii/valid-until])

(defn- row [kb handle]
  (let [sentex (v/sentex kb handle)
        {:keys [creator] :as provenance} (v/provenance kb handle)
        premise? (v/premise? kb handle)]
    [(wire/encode [handle
                   (str (:context sentex))
                   (cond (keyword? creator) (subs (str creator) 1) (some? creator) (str creator))
                   (when premise? (name (or (:strength sentex) :default)))
                   (when (v/in? kb handle) (name (or (v/defeat-class kb handle) :default)))
                   (contains? @vocabulary (outline sentex))
                   (if (or premise? (seq (v/supporting-justifications kb handle)))
                     (rule-kind kb sentex)
                     "an inert sentex")
                   (mapv vec (:adjudication provenance))
                   (mapv str (keys (apply dissoc provenance kept-provenance)))
                   (mapv #(get provenance %)
                         [:koinii/agent :koinii/confidence :koinii/valid-from
                          :koinii/valid-until])])
     (wire/encode (as-written kb sentex))]))

(defn rows
  "Two encoded values for each sentex: what is known of it, and its sentence, which may be no term."
  [kb]
  (map #(row kb %) (sort (v/handles kb))))

(defn printed [kb handle]
  (pr-str (:sentence (v/sentex kb handle))))

(defn find-handle [kb [sentence context]]
  (v/handle-of kb sentence context))

;; Writing

(defn store [kb [sentence context options]]
  (v/assert kb sentence context options))

(defn spend-handle
  "A handle that names nothing, and never will."
  [kb]
  (let [handle (v/assert-inert kb '(goneFromKoinii) 'CxUniverse)]
    (v/retract! kb handle)
    handle))

(defn mark-ruling [kb handle pair]
  (v/add-provenance kb handle
                    {:adjudication (conj (set (:adjudication (v/provenance kb handle))) pair)})
  nil)

(defn in-one-batch [kb ^java.util.function.Function work]
  (v/with-deferred-settle kb (.apply work nil))
  nil)

;; Playing a transcript's operations

(defn- own-context [agent]
  ((layer "identity" "context-for") agent))

(defn- say-as [kb agent sentence options]
  (v/assert kb sentence (own-context agent) (assoc options :creator agent)))

(defn- dispute [kb {:keys [agent target reason]}]
  (let [challenge (act "dispute" kb agent target)
        sentence (:sentence (v/sentex kb target))
        rebuttal (v/handle-of kb (list 'not sentence) (own-context agent))]
    (when (some? reason) (act "justify" kb agent reason rebuttal))
    {:handle challenge :rebuttal rebuttal}))

(defn- revise
  "Vaelii has no such move, so it is played as its three parts."
  [kb {:keys [agent target sentence]}]
  (if (= sentence (:sentence (v/sentex kb target)))
    target
    (let [_ (act "retract-move" kb target)
          new (act "assert-claim" kb agent sentence)]
      (say-as kb agent (list 'supersedes (v/sentex-handle new) (v/sentex-handle target)) {})
      new)))

(defn- said [sentexes]
  (map (juxt v/readable-sentence :context) sentexes))

(defn- clashes [kb entries context]
  (for [{:keys [sides]} entries
        :when (or (nil? context) (every? #(v/sees? kb context (:context %)) sides))]
    (said (map #(v/sentex kb (:handle %)) sides))))

(defn- perform
  [kb {:keys [op agent channel context target sentence pattern sides] :as fields}]
  (let [scope (or context '?ctx)
        destination #(or context (own-context agent))]
    (case op
      "join" (act "speaker-context" kb channel agent)
      "claim" {:handle (act "assert-claim" kb agent sentence (destination))}
      "say" {:handle (act "assert-claim" kb agent (list 'statement (:text fields)) (destination))}
      "query" {:handle (act "pose-query" kb agent (:question fields) (destination))}
      "answer" {:handle (act "answer" kb agent (:content fields) target)}
      "endorse" {:handle (act "endorse" kb agent target)}
      "justify" {:handle (act "justify" kb agent (:ground fields) target)}
      "dispute" (dispute kb fields)
      "not_understood" {:handle (act "not-understood" kb agent target)}
      "refuse" {:handle (act "refuse" kb agent target)}
      "vote" (let [ballot ({"for" 'votesFor "against" 'votesAgainst} (:stance fields))]
               {:handle (say-as kb agent (list ballot agent (v/sentex-handle target)) {})})
      "disregard" {:handle (say-as kb agent (list 'except (v/sentex-handle target))
                                   {:strength :monotonic})}
      "revise" {:handle (revise kb fields)}
      "retract" (do (act "retract-move" kb target) nil)
      "assert" {:handle (v/assert kb sentence context
                                  {:creator (:creator fields)
                                   :strength (keyword (:strength fields "default"))})}
      "rule" (let [{:keys [arbiter upheld]} fields
                   upheld (if (int? upheld) (:sentence (v/sentex kb upheld)) upheld)]
               {:handle ((layer "adjudication" "rule")
                         kb arbiter (vec (sort sides)) upheld channel)})
      "resolve_by_majority" {:handle (:ruling ((layer "adjudication" "resolve-by-majority")
                                               kb (vec (sort sides)) target channel))}
      "tally" ((juxt :for :against) ((layer "adjudication" "tally") kb target))
      "match" (said (v/sentexes-matching kb pattern scope))
      "answers_to" (said (act "answers-to" kb target scope))
      "endorsements_of" (said (act "endorsements-of" kb target scope))
      "ask" (distinct (v/ask kb pattern scope))
      "responder_of" (some-> (act "responder-of" kb target) str)
      "strength_of" (when (v/in? kb target) (name (v/defeat-class kb target)))
      "sees" (boolean (v/sees? kb context (:other fields)))
      "argue" (name (:verdict (v/argue kb sentence scope)))
      "contradictions" (clashes kb (v/contradictions kb) context)
      "conflicts" (clashes kb (v/conflicts kb) context))))

(defn play
  "A move that names a channel joins it first, as it does in Koinii."
  [kb {:keys [op agent channel] :as fields}]
  (when (and agent channel (not= op "join"))
    (act "speaker-context" kb channel agent))
  (perform kb fields))

(defn stored? [kb handle]
  (some? (v/sentex kb handle)))
