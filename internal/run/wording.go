package run

import (
	"cmp"
	"fmt"
	"strings"

	"aes/internal/agent/prompt"
	verify "aes/internal/check"
	"aes/internal/spec"
	"aes/internal/text"
)

// wording translates what aes itself writes into commits and pull requests. Its
// keys are the English phrases, and a phrase that it lacks stays English.
type wording map[string]string

// wording returns that of a spec's language. docs is nil before there are any.
func (r *Run) wording(docs *documents) wording {
	if r.cfg == nil { // a run that is only looked at
		return nil
	}
	language := cmp.Or(r.cfg.Language, spec.Language(r.past.Description))
	if docs != nil {
		language = r.language(docs)
	}
	if name := prompt.LanguageName(language); strings.EqualFold(name, "Japanese") || name == "日本語" {
		return japanese()
	}
	return nil
}

func (w wording) of(phrase string) string { return cmp.Or(w[phrase], phrase) }

func (w wording) say(format string, args ...any) string { return fmt.Sprintf(w.of(format), args...) }

func (w wording) count(n int, noun string) string {
	if format, ok := w[noun]; ok {
		return fmt.Sprintf(format, n)
	}
	return text.Count(n, noun)
}

// outcome translates a check's result, and leaves its figures and causes as they are.
func (w wording) outcome(result verify.Result) string {
	if whole, ok := w[result.Outcome()]; ok {
		return whole
	}
	if figures, ok := strings.CutPrefix(result.Outcome(), "passed, "); ok {
		return w.say("passed, %s", figures)
	}
	return result.Outcome()
}

func (w wording) spend(s Spending) string {
	if s.Calls == 0 {
		return w.count(0, "agent call")
	}
	cost := strings.Replace(w.of(s.Cost()), text.EstimateNote, w.of(text.EstimateNote), 1)
	return w.say("%s, %s", w.count(s.Calls, "agent call"), cost)
}

func japanese() wording {
	return wording{
		// Commit subjects.
		"requirements":              "要件",
		"design":                    "設計",
		"tasks":                     "タスク",
		"Write the %s for %s":       "%[2]s の%[1]sを作成",
		"Revise the %s for %s":      "%[2]s の%[1]sを改訂",
		"Add the spec for %s":       "%s の仕様を追加",
		"Update the spec for %s":    "%s の仕様を更新",
		"Address the review of %s":  "%s のレビュー指摘に対応",
		"Record what %s taught":     "%s で得た教訓を記録",
		"Archive the change %s":     "変更 %s をアーカイブ",
		"Rebase onto %s at %s":      "%s (%s) にリベース",
		"Merge branch '%s' into %s": "ブランチ '%s' を %s にマージ",
		"Start the repository":      "リポジトリを作成",
		"Address a comment by %s":   "%s のコメントに対応",
		"Make the check %s pass":    "チェック %s の失敗を修正",
		"Work on %s":                "%s の作業",
		"Implement %s":              "%s を実装",

		// The pull request. Tools may look for the headings' English names.
		"Goal":                "目的 (Goal)",
		"Changed Files":       "変更したファイル (Changed Files)",
		"Verification":        "検証 (Verification)",
		"Evidence / Approval": "根拠と承認 (Evidence / Approval)",
		"Remaining Gaps":      "残っている課題 (Remaining Gaps)",

		"… and %d more.":         "… ほか %d 件。",
		"Refs #%d.":              "関連: #%d",
		"Requirement %s":         "要件 %s",
		"Builds the spec in %s.": "%s の仕様を実装します。",
		"binary":                 "バイナリ",

		"This change is **not verified**: the project has no checks that aes could run.": "この変更は**未検証**です。aes が実行できるチェックがプロジェクトにありません。",
		"aes ran these checks on the code at %s.":                                        "aes は %s のコードで次のチェックを実行しました。",
		"| Check | Command | Result | Time |":                                            "| チェック | コマンド | 結果 | 時間 |",
		"passed":                                                                         "合格",
		"passed, %s":                                                                     "合格 (%s)",
		"nothing ran":                                                                    "実行対象なし",
		"flaky: failed, then passed":                                                     "不安定 (失敗後、再実行で合格)",
		"skipped: its paths are untouched":                                               "スキップ (対象のパスに変更なし)",

		"| Requirement | Tasks | Commits | New tests | Passed review by |": "| 要件 | タスク | コミット | 新しいテスト | 通過したレビュー |",
		"%s (open)":         "%s (未完了)",
		"%s (done before)":  "%s (以前に完了)",
		"passed before too": "変更前も合格",
		"failed before":     "変更前は失敗",
		"not run before":    "変更前は未実行",
		"none":              "なし",

		"| Commit | Tasks | Attempts | Checks | Review |": "| コミット | タスク | 試行回数 | チェック | レビュー |",
		"not verified":               "未検証",
		"not reviewed":               "未レビュー",
		"lessons, for you to review": "教訓 (確認してください)",
		"written by a person":        "人が作成",
		"with the branch":            "ブランチ全体で実施",
		"well formed":                "形式に問題なし",
		"passed (%s)":                "合格 (%s)",
		"%s after %s":                "%s、%s",
		"block":                      "差し戻し %d 回",
		"The whole branch passed a blind review (%s).":             "ブランチ全体がブラインドレビューに合格しました (%s)。",
		"Review of each task is switched off.":                     "タスクごとのレビューは無効です。",
		"%s: %s passed.":                                           "%s: %s に合格しました。",
		"approved by %s":                                           "承認済み (%s)",
		"The commits above passed a blind review as a whole (%s).": "上記のコミットは全体としてブラインドレビューに合格しました (%s)。",
		"Not reviewed: the unpushed commit %s of %s, %s (%s)":      "未レビュー: %[2]s の未プッシュのコミット %[1]s、%[3]s (%[4]s)",
		"A person decided: %s":                                     "人が決めたこと: %s",
		"agent call":                                               "エージェントの呼び出し %d 回",
		text.EstimateNote:                                          "(概算。請求されません)",
		"cost unknown":                                             "費用は不明",
		"%s, %s":                                                   "%s、%s",
		"%s.":                                                      "%s。",

		// Replies.
		"Done in %s, which changes %s.":                                                      "%s で対応しました。変更したファイル: %s",
		"The change passed a blind review (%s).":                                             "この変更はブラインドレビューに合格しました (%s)。",
		"Nothing was changed. A blind review (%s) found that nothing needs to be.":           "変更はありません。ブラインドレビュー (%s) も、変更は不要と判断しました。",
		"aes gave this up after %s, and pushed nothing for it. This stood against the last:": "%sで解決できなかったため、この件では何もプッシュしていません。最後の試行への指摘:",
		"attempt": "試行 %d 回",

		"No check ran. Add `checks` to `.aes/config.yaml`.": "チェックは実行されていません。`.aes/config.yaml` に `checks` を追加してください。",
		"The branch was not reviewed as a whole.":           "ブランチ全体のレビューは行っていません。",
		"Task left open: %s (%s)":                           "未完了のタスク: %s (%s)",
		"Line %d of the tasks: %s":                          "タスク一覧の %d 行目: %s",
		"Optional task not built: %s":                       "実装していない任意のタスク: %s",
		"Not covered: %s":                                   "対応するタスクなし: %s",
		"The tasks have %s of requirements that do not exist, the first on line %d.": "タスク一覧に、存在しない要件への%sがあります (最初は %d 行目)。",
		"citation":          "参照 %d 件",
		"The check %s: %s.": "チェック %s: %s。",
		"%s was edited after the code was built, and no task followed from the edit.": "%s は実装の後に編集されましたが、その編集に対応するタスクはありません。",

		"Not reviewed: %s": "未レビュー: %s",
		"Left in the worktree, but ignored by git, so neither checked nor committed: %s":           "ワークツリーに残っていますが、git の無視対象のため、チェックもコミットもしていません: %s",
		"%s fails on the base too, so whatever it would run after those failures is not verified.": "%s はベースでも失敗するため、その失敗より後に実行されるはずの内容は検証されていません。",
		"Set aside, since it fails on the base too: %s (%s)":                                       "ベースでも失敗するため除外しました: %s（%s）",
		"set aside: it cannot pass on the base":                                                    "除外: ベースでも成功しません",
		"aes ran these checks on the code at %s, in a clean copy that was set up from nothing.":    "aes は、一からセットアップしたクリーンなコピーで、%s のコードに対して次のチェックを実行しました。",
		"Proposed by the reflection: %s":                                                           "振り返りからの提案: %s",
		"%s; does not block because %s":                                                            "%s。ブロックしない理由: %s",
		"Advice: %s":                                                                               "助言: %s",
		"None that aes knows of.":                                                                  "aes が把握しているものはありません。",
	}
}
