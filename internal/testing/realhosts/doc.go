// Package realhosts tests the built skillpm against Gitea and OpenSSH on
// loopback. The tests run only on Linux, and only if SKILLPM_TEST_HOSTS is set.
// .ci/hosts installs the servers and sets that variable. Once it is set, a
// missing program is a failure and no test is skipped.
//
// The scripts in testdata have the commands that testdata/script/README.md
// describes, the programs in testdata/bin, and the commands below. They run
// skillpm with "exec skillpm".
//
// A script in testdata/gitea has an organization of its own, $ORG, on a shared
// server. The addresses of its repositories start with $HTTP and $SSH. The user
// $LOGIN has the password $PASSWORD, and ssh has that user's key.
//
//	api METHOD PATH JSON          calls Gitea's API as that user
//	requests VAR PROGRAM ARG...   runs the program, and sets VAR to the number
//	                              of HTTP requests that it made
//
// testdata/openssh.txtar runs twice, once with "AcceptEnv GIT_PROTOCOL"
// and once without. $SSH is the address of $REPOS on the script's own server,
// and $PROTOCOL is the version of git's protocol that the server speaks.
//
//	logins VAR PROGRAM ARG...     runs the program, and sets VAR to the number
//	                              of times that it logged in
package realhosts
