;; A reviewer, written in Clojure, who joins whatever conversation is in the knowledge base:
;;   koinii import examples/deploy.jsonl --kb team.db
;;   koinii clojure examples/review.clj --kb team.db
(require '[koinii.core :as k]
         '[koinii.speech-acts :as acts])

(def me 'Rhea)
(def fewest-replicas 3)

(acts/speaker-context kb 'CxDeploy me)

(doseq [{:keys [id creator] [_ cluster replicas] :sentence}
        (k/match kb '(replicas ?cluster ?n) 'CxDeploy)]
  (if (>= replicas fewest-replicas)
    (do (acts/endorse kb me id)
        (println me "endorses" (str creator "'s") replicas "replicas for" cluster))
    (k/with-transaction kb
      (let [challenge (acts/dispute kb me id)]
        (acts/justify kb me (list 'fewestReplicas fewest-replicas) challenge)
        (println me "disputes" (str creator "'s") replicas "replicas for" cluster)))))

(doseq [{:keys [id] [_ asker question] :sentence} (k/match kb '(queries ?who ?what) 'CxDeploy)
        :when (empty? (acts/answers-to kb id))]
  (acts/answer kb me "I am, until 08:00." id)
  (println me "answers" (str asker ":") (pr-str question)))

(doseq [{:keys [sides]} (k/contradictions kb 'CxDeploy)]
  (println "Still open:" (pr-str (map (juxt :creator :sentence) sides))))
