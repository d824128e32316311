/**
 * The server's side of the zstar protocol, in text and binary over TCP. It knows nothing of any one game.
 *
 * <p>A game implements {@link zstar.Game} and hands itself to a {@link zstar.Server}. Everything runs on the thread
 * that calls {@link zstar.Server#run()}, so a game needs no locks. Ids such as CONN-14 cite the standard.
 */
package zstar;
